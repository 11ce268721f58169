// perftest's --out_json is often not JSON: releases leave keys unquoted, commas over and objects repeated. So
// it is read as a run of "key: value", whatever stands between them.
#include "verbcheck/analysis/read/heading.hpp"

namespace verbcheck::analysis {
namespace {

class PairReader {
 public:
  void read(std::string_view pair, const files::Place& place) {
    const std::size_t colon = pair.find(':');
    if (colon == pair.npos) return;
    const std::string key = key_of(pair.substr(0, colon));
    const std::string_view value = files::trimmed(pair.substr(colon + 1));
    if (key == "testinfo" || key == "results") {
      in_row_ = false;
      if (key == "testinfo") heading_ = {Tool::perftest};
    } else if (key == "test") {
      heading_ = title_in(value).value_or(Heading{Tool::perftest, std::string(value)});
    } else if (key == "msgsize" || in_row_) {
      read_cell(key, value, place.line);
    } else {
      read_facts(pair, place, heading_);
    }
  }

  Tables finish() { return std::move(result_); }

 private:
  // Each row has its own keys, and so is a table.
  void read_cell(const std::string& key, std::string_view value, int line) {
    if (key == "msgsize") result_.tables.push_back({line, heading_, {}, {TableRow{line}}});
    in_row_ = true;
    Column column = column_titled(key);
    if (column.role == Role::message_rate) column.unit = Unit::million_messages;
    if (column.role == Role::typical_latency || column.role == Role::mean_latency) column.unit = Unit::us;
    const Words unquoted = split(value, "\"");
    result_.tables.back().columns.push_back(column);
    result_.tables.back().rows.back().cells.emplace_back(unquoted.empty() ? "" : unquoted.front());
  }

  Heading heading_{Tool::perftest};
  bool in_row_ = false;
  Tables result_;
};

}  // namespace

std::optional<Tables> read_perftest_json(const files::TextFile& file) {
  if (!contains(file.text, "MsgSize") || !contains(file.text, "{")) return std::nullopt;
  PairReader reader;
  files::Place place{file.name};
  for (const std::string_view line : lines_of(file.text)) {
    ++place.line;
    for (const std::string_view pair : split(line, ",{}[]")) reader.read(pair, place);
  }
  return reader.finish();
}

}  // namespace verbcheck::analysis
