#include "files/table.hpp"

#include <algorithm>

#include "files/text.hpp"

namespace verbcheck::files {
namespace {

struct Column {
  std::size_t width = 0;
  bool numeric = true;
};

std::vector<Column> columns_of(const std::vector<Row>& rows) {
  std::vector<Column> columns;
  for (const Row& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, text_width(row[i]));
      const bool is_text = !row[i].empty() && row[i].find_first_of("0123456789+-") != 0;
      if (is_text && &row != rows.data()) columns[i].numeric = false;
    }
  }
  return columns;
}

}  // namespace

std::string format_table(const std::vector<Row>& rows, const std::string& indent) {
  const std::vector<Column> columns = columns_of(rows);
  std::string text;
  for (const Row& row : rows) {
    std::string line = indent;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(columns[i].width - text_width(row[i]), ' ');
      line.append(columns[i].numeric ? padding + row[i] : row[i] + padding).append("  ");
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

}  // namespace verbcheck::files
