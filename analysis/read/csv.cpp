#include <fmt/core.h>

#include <algorithm>

#include "verbcheck/analysis/read/heading.hpp"

namespace verbcheck::analysis {
namespace {

using Cells = std::vector<std::string>;

// A quoted cell may hold separators, doubled quotes and line ends.
std::vector<TableRow> records_of(std::string_view text, char separator) {
  std::vector<TableRow> records{{1, {""}}};
  int line = 1;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    std::string& cell = records.back().cells.back();
    line += text[i] == '\n' ? 1 : 0;
    if (quoted && text.substr(i).starts_with("\"\"")) {
      cell += text[++i];
    } else if (text[i] == '"' && (quoted || files::trimmed(cell).empty())) {
      quoted = !quoted;
    } else if (!quoted && text[i] == separator) {
      records.back().cells.emplace_back();
    } else if (!quoted && text[i] == '\n') {
      records.push_back({line, {""}});
    } else {
      cell += text[i];
    }
  }
  for (TableRow& record : records) {
    for (std::string& cell : record.cells) cell = std::string(files::trimmed(plain_text(cell)));
  }
  return records;
}

bool is_blank(const Cells& cells) {
  return std::ranges::all_of(cells, [](const std::string& cell) { return cell.empty(); });
}

// Which mark the numbers of a file put before their decimals, if any of them shows it. "1,234" does not.
std::optional<char> decimal_mark(std::span<const TableRow> records) {
  for (const TableRow& record : records) {
    for (const std::string& cell : record.cells) {
      const std::size_t last = cell.find_last_of(".,");
      if (last == cell.npos || cell.find_first_not_of("0123456789., '") != cell.npos) continue;
      const std::size_t first = cell.find_first_of(".,");
      if (first != last) return cell[first] == ',' ? '.' : ',';  // The first of several marks groups digits.
      if (cell.size() - last != 4 || last > 3 || cell.front() == '0') return cell[last];
    }
  }
  return std::nullopt;
}

// Takes out the marks between groups of three digits. A cell in any other form is left to be refused.
std::string plain_number(const std::string& cell, char decimal) {
  const std::size_t point = std::min(cell.find(decimal), cell.size());
  const std::string_view whole = std::string_view(cell).substr(0, point);
  const Words groups = split(whole, decimal == '.' ? ", '" : ". '");
  const auto is_group = [](std::string_view group) { return group.size() == 3 && is_digit(group.back()); };
  if (groups.empty() || !std::all_of(groups.begin() + 1, groups.end(), is_group)) return cell;
  std::string plain;
  for (const std::string_view group : groups) plain += group;
  return point == cell.size() ? plain : plain + "." + cell.substr(point + 1);
}

class CsvReader {
 public:
  CsvReader(std::string file, const Cells& titles) : file_(std::move(file)), titles_(titles) {
    for (const std::string& title : titles) {
      columns_.push_back(column_titled(title));
      keys_.push_back(key_of(title));
    }
    // In the table of one of our sweeps, these are the bytes of all passes.
    if (const auto bytes = index_of("bytes"); bytes && index_of("passes"))
      columns_[*bytes].role = Role::other;
    if (index_of("unit")) value_ = index_of("measured") ? index_of("measured") : index_of("value");
  }

  bool has_titles() const {
    const auto size = find_column(columns_, Role::size);
    return size && (has_value_column(columns_) || value_);
  }

  Tables read(std::span<const TableRow> records, char separator) const {
    const std::optional<char> shown = decimal_mark(records);
    Tables result;
    for (const TableRow& record : records) {
      const bool is_remark = record.cells.front().starts_with('#') || record.cells.front().starts_with("```");
      if (is_remark || is_blank(record.cells) || record.cells == titles_) continue;
      if (!shown && separator != ',') refuse_ambiguous_numbers(record);
      result.tables.push_back(table_of(record, shown.value_or('.')));
    }
    return result;
  }

 private:
  std::optional<std::size_t> index_of(std::string_view key) const {
    const auto found = std::ranges::find(keys_, key);
    if (found == keys_.end()) return std::nullopt;
    return found - keys_.begin();
  }

  std::string_view cell(const TableRow& record, std::string_view key) const {
    const auto index = index_of(key);
    return index && *index < record.cells.size() ? std::string_view(record.cells[*index]) : "";
  }

  void refuse_ambiguous_numbers(const TableRow& record) const {
    for (std::size_t i = 0; i < std::min(columns_.size(), record.cells.size()); ++i) {
      if ((columns_[i].role <= Role::iterations && i != value_) || !contains(record.cells[i], ",")) continue;
      throw files::InputError({file_, record.line},
                              fmt::format("the comma in '{}' may stand before decimals or between thousands; "
                                          "save the numbers with a decimal point",
                                          record.cells[i]));
    }
  }

  // Each record may name its own benchmark and settings, and so is a table.
  Table table_of(const TableRow& record, char decimal) const {
    const files::Place place{file_, record.line};
    Table table{record.line, {.benchmark = std::string(cell(record, "benchmark"))}, columns_, {record}};
    Cells& cells = table.rows.front().cells;
    if (cells.size() > titles_.size() && !is_blank(Cells(cells.begin() + titles_.size(), cells.end()))) {
      throw files::InputError(place,
                              fmt::format("this row has {} cells under {} titles; quote numbers that hold "
                                          "a comma",
                                          cells.size(), titles_.size()));
    }
    for (std::size_t i = 0; i < std::min(cells.size(), columns_.size()); ++i) {
      if (columns_[i].role != Role::other || i == value_) cells[i] = plain_number(cells[i], decimal);
    }
    for (const Setting setting : all_of<Setting>()) {
      const std::string_view text = cell(record, key_of(name_of(setting)));
      const bool is_column = setting == Setting::size || setting == Setting::iterations;
      if (!text.empty() && !is_column && !(value_ && setting == Setting::unit)) {
        state(setting, text, place, table.heading);
      }
    }
    if (value_) {
      table.columns[*value_] = column_titled(cell(record, "unit"));
      table.columns[*value_].exact_unit = true;
    }
    return table;
  }

  std::string file_;
  Cells titles_;
  std::vector<std::string> keys_;
  std::vector<Column> columns_;
  std::optional<std::size_t> value_;  // The column whose unit stands beside it in each record.
};

// Titles may follow a few lines of remarks, but not a program's whole banner: that is printed output.
constexpr std::size_t most_leading_records = 8;

}  // namespace

std::optional<Tables> read_csv(const files::TextFile& file) {
  for (const char separator : {',', ';', '\t'}) {
    const std::vector<TableRow> records = records_of(file.text, separator);
    for (std::size_t i = 0; i < std::min(records.size(), most_leading_records); ++i) {
      const Cells& titles = records[i].cells;
      if (titles.size() == 1 && title_in(titles.front())) return std::nullopt;
      const bool is_printed = separator == '\t' && titles.front().starts_with('#');
      const CsvReader reader(file.name, titles);
      if (reader.has_titles() && !is_printed)
        return reader.read(std::span(records).subspan(i + 1), separator);
    }
  }
  return std::nullopt;
}

}  // namespace verbcheck::analysis
