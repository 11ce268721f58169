// What the columns of a table mean, told from their titles.
#pragma once

#include <span>

#include "analysis/benchmark.hpp"
#include "analysis/read/words.hpp"

namespace verbcheck::analysis {

// Those after `iterations` hold a value that can be compared.
enum class Role : std::uint8_t {
  other,
  least_latency,
  most_latency,
  bus_bandwidth,
  size,
  iterations,
  typical_latency,
  mean_latency,
  bandwidth,
  message_rate,
};

// How plainly a title says that its column is the measurement.
enum class Claim : std::uint8_t {
  by_unit,  // "rtt_us"
  by_name,  // "latency_us", or a unit and nothing else.
  measured,
};

struct Column {
  Role role = Role::other;
  std::optional<Unit> unit;  // `megabytes` stands for any "MB/s", which some tools use for MiB/s.
  bool exact_unit = false;   // It is what it says.
  Claim claim = Claim::by_name;
  std::uint64_t bytes_each = 1;  // Of a size: 1024 for "Size (KB)".
  std::string title;
};

std::optional<std::size_t> find_column(std::span<const Column> columns, Role role);
bool has_value_column(std::span<const Column> columns);

Column column_titled(std::string_view title);

// The column, taken for a measurement of this metric whatever its title says.
Column as_measurement(Column column, Metric metric);

// Whether the titles differ in nothing but their units.
bool is_same_quantity(const Column& a, const Column& b);

// The unit that `word` spells, if a column of this role can have it.
std::optional<Unit> unit_for(Role role, std::string_view word);

inline constexpr std::string_view numeral_characters = "0123456789., '";

struct Quantity {
  std::string_view numeral;
  std::string_view unit;
};

// Of a cell such as "2,5 us". Without a unit, all of it counts as the numeral.
Quantity split_quantity(std::string_view cell);

// Whether it ends in a unit of bytes that is all in capitals, as one of bits would be.
bool may_mean_bits(std::string_view title);

// Empty unless the line is the titles of a printed table.
std::vector<Column> columns_in(std::string_view line);

// The columns of that program's rows of so many cells. Empty if it prints no such rows.
std::vector<Column> usual_columns(const Benchmark& benchmark, std::size_t cell_count);

}  // namespace verbcheck::analysis
