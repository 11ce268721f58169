// A table as its file has it, before anything is assumed. Each format's reader gives these.
#pragma once

#include "verbcheck/analysis/measurements.hpp"
#include "verbcheck/analysis/read/columns.hpp"
#include "verbcheck/analysis/reader.hpp"

namespace verbcheck::analysis {

// What a command line and a program's banner say about the table below them.
struct Heading {
  std::optional<Tool> tool;
  std::string benchmark;  // It may be one that has no scenario.
  Settings settings;
  std::vector<std::string> caveats;

  void warn(const std::string& caveat);
  bool operator==(const Heading&) const = default;
};

struct TableRow {
  int line = 0;
  std::vector<std::string> cells;
};

struct Table {
  int line = 0;
  Heading heading;
  std::vector<Column> columns;  // Empty where the titles were cut off.
  std::vector<TableRow> rows;
};

struct Tables {
  std::vector<Table> tables;
  std::vector<Notice> notes;
};

// What perftest, OSU, fabtests and ucx_perftest print, with anything else between the lines.
Tables read_printed_tables(const files::TextFile& file);

// Nothing if the file is not in that format.
std::optional<Tables> read_perftest_json(const files::TextFile& file);
std::optional<Tables> read_csv(const files::TextFile& file);

// Settles what the table leaves open, and adds its rows to `out`, as read or as unread.
void interpret(const Table& table, const std::string& file, const Hints& hints, Measurements& out);

}  // namespace verbcheck::analysis
