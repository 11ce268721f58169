// The size and the value in one row of a table.
#pragma once

#include "analysis/read/table.hpp"

namespace verbcheck::analysis {

// The row alone is at fault, and the others can still be read.
class BadRow : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Each function throws BadRow where a cell that it needs is missing or is no number.
class RowCells {
 public:
  RowCells(std::vector<Column> columns, const TableRow& row) : columns_(std::move(columns)), row_(row) {}

  // Throws unless there is a cell for each title. Words after the last are a remark.
  void require_whole() const;

  // The first column that a benchmark of this metric is compared by.
  Column* value_column(Metric metric);

  // Of the columns with this role, keeps the one whose title fits best. Returns what a
  // reader should know of that choice. Throws InputError at `place` if the titles do not tell.
  std::optional<std::string> choose(Role role, const files::Place& place);

  std::optional<std::uint64_t> count(Role role) const;

  // In the common units. The value column must have its unit by now. They throw if other cells contradict it.
  double latency();
  double bandwidth(ByteCount size);

  // Throws if the row has a bus bandwidth, and it is not that.
  void require_bus_bandwidth(double gigabits) const;

  // What the bandwidth and the message rate tell together, if they are printed finely enough.
  std::optional<Unit> implied_unit(ByteCount size) const;
  std::optional<ByteCount> implied_size() const;

 private:
  const std::string& cell(std::size_t index) const;
  Number number(std::size_t index) const;
  std::optional<Number> in_common_units(Role role) const;

  std::vector<Column> columns_;
  const TableRow& row_;
};

}  // namespace verbcheck::analysis
