// perftest's --out_json is often not JSON: releases leave keys unquoted, commas over and objects repeated. So
// it is read as a run of "key: value", whatever stands between them.
#include "analysis/read/collector.hpp"
#include "analysis/read/heading.hpp"

namespace verbcheck::analysis {
namespace {

class PairReader {
 public:
  explicit PairReader(Collector& collector) : collector_(collector) {}

  void read(std::string_view pair, const files::Place& place) {
    const std::size_t colon = pair.find(':');
    if (colon == pair.npos) return;
    const std::string key = key_of(pair.substr(0, colon));
    const std::string_view value = files::trimmed(pair.substr(colon + 1));
    if (key == "testinfo" || key == "results") {
      end_row();
      if (key == "testinfo") heading_ = {Tool::perftest};
    } else if (key == "test") {
      heading_ = title_in(value).value_or(Heading{Tool::perftest, std::string(value)});
    } else if (key == "msgsize" || !row_.cells.empty()) {
      read_cell(key, value, place.line);
    } else {
      read_facts(pair, place, heading_);
    }
  }

  // Each row has its own keys, and so is a table.
  void end_row(bool may_be_cut = false) {
    if (row_.cells.empty()) return;
    row_.may_be_cut = may_be_cut;
    collector_.add(table_, row_);
    collector_.end_table();
    row_ = {};
  }

 private:
  void read_cell(const std::string& key, std::string_view value, int line) {
    if (key == "msgsize") {
      end_row();
      table_ = {line, heading_};
      row_.line = line;
    }
    if (row_.cells.size() == column_limit) return;
    Column column = column_titled(key);
    if (column.role == Role::message_rate) column.unit = Unit::million_messages;
    if (column.role == Role::typical_latency || column.role == Role::mean_latency) column.unit = Unit::us;
    table_.columns.push_back(column);
    row_.cells.emplace_back(take_word(value, "\""));
  }

  Collector& collector_;
  Heading heading_{Tool::perftest};
  Table table_;
  TableRow row_;
};

}  // namespace

bool read_perftest_json(const files::TextFile& file, Collector& collector) {
  if (!contains(file.text, "MsgSize") || !contains(file.text, "{")) return false;
  PairReader reader(collector);
  files::Place place{file.name};
  for (std::string_view rest = file.text; !rest.empty();) {
    ++place.line;
    for (std::string_view line = take_line(rest); !line.empty();)
      reader.read(take_word(line, ",{}[]"), place);
  }
  reader.end_row(is_digit(file.text.back()) || file.text.back() == '.');
  return true;
}

}  // namespace verbcheck::analysis
