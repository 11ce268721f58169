// Takes rows as a reader comes to them, so that a bad file is refused before all of it is held in memory.
#pragma once

#include <memory>

#include "analysis/read/table.hpp"
#include "analysis/reader.hpp"

namespace verbcheck::analysis {

// Rows that cannot be read, and notes, together.
inline constexpr std::size_t notice_limit = 50'000;

class Collector {
 public:
  Collector(std::string file, const Hints& hints, Measurements& out);
  ~Collector();

  // Settles what the table leaves open, and keeps the row as read or as unread. Every call up to end_table
  // must pass the same table.
  void add(const Table& table, const TableRow& row);
  void end_table();

  void note(int line, std::string text);

 private:
  class Interpreter;

  void keep(std::vector<Notice>& notices, int line, std::string text);

  std::string file_;
  const Hints& hints_;
  Measurements& out_;
  std::unique_ptr<Interpreter> interpreter_;  // Of the table that is open.
};

// What perftest, OSU, IMB, fabtests and ucx_perftest print, with anything else between the lines.
void read_printed_tables(const files::TextFile& file, Collector& collector);
void read_nccl_tables(const files::TextFile& file, Collector& collector);

// False if the file is not in that format.
bool read_perftest_json(const files::TextFile& file, Collector& collector);
bool read_csv(const files::TextFile& file, Collector& collector);

}  // namespace verbcheck::analysis
