// A table as its file has it, before anything is assumed.
#pragma once

#include "analysis/measurements.hpp"
#include "analysis/read/columns.hpp"

namespace verbcheck::analysis {

// What a command line and a program's banner say about the table below them.
struct Heading {
  std::optional<Tool> tool;
  std::string benchmark;  // It may be one that has no scenario.
  Settings settings;
  std::vector<std::string> caveats;
  std::int64_t idle_ranks = 0;  // IMB may run a test on only the first ranks of its job.

  void warn(const std::string& caveat);
  bool operator==(const Heading&) const = default;
};

inline constexpr std::size_t column_limit = 16384;  // As in a spreadsheet.

struct TableRow {
  int line = 0;
  std::vector<std::string> cells;
  bool may_be_cut = false;  // The file ends in what looks like the middle of its last cell.
};

struct Table {
  int line = 0;
  Heading heading;
  std::vector<Column> columns;  // Empty where the titles were cut off.
};

}  // namespace verbcheck::analysis
