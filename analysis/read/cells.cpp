#include "verbcheck/analysis/read/cells.hpp"

#include <fmt/core.h>

#include <cmath>

#include "verbcheck/files/quantity.hpp"
#include "verbcheck/files/spelling.hpp"

namespace verbcheck::analysis {
namespace {

constexpr double gigabits_per_million_bytes = 8e-3;

Number scaled(Number number, double factor) { return {number.value * factor, number.step * factor}; }

bool agree(Number a, Number b) { return std::abs(a.value - b.value) <= a.step + b.step; }

double plausible(double value, std::string_view what) {
  if (!is_plausible(value)) throw BadRow(fmt::format("its {} is {}", what, value));
  return value;
}

}  // namespace

Column* RowCells::value_column(Metric metric) {
  const auto roles = metric == Metric::latency ? std::pair(Role::typical_latency, Role::mean_latency)
                                               : std::pair(Role::bandwidth, Role::message_rate);
  const auto index = find_column(columns_, roles.first) ? find_column(columns_, roles.first)
                                                        : find_column(columns_, roles.second);
  return index ? &columns_[*index] : nullptr;
}

const std::string& RowCells::cell(std::size_t index) const {
  // Where the row stops early, its last cell may have lost digits.
  const bool is_cut = index + 1 == row_.cells.size() && row_.cells.size() < columns_.size();
  if (index >= row_.cells.size() || is_cut) throw BadRow("it is cut short");
  return row_.cells[index];
}

Number RowCells::number(std::size_t index) const {
  const auto number = number_in(cell(index));
  if (!number) throw BadRow(files::in_quotes(cell(index)) + " is not a number");
  return *number;
}

std::optional<std::uint64_t> RowCells::count(Role role) const {
  const auto index = find_column(columns_, role);
  if (!index) return std::nullopt;
  const auto count = count_in(cell(*index), role == Role::size ? 1024 : 1000);
  if (count) return count;
  try {
    if (role == Role::size) files::parse_size(cell(*index), {});
  } catch (const files::InputError& advice) {
    throw BadRow(advice.cause);
  }
  throw BadRow(files::in_quotes(cell(*index)) + " is not a whole number up to 10^15");
}

std::optional<Number> RowCells::in_common_units(Role role) const {
  const auto index = find_column(columns_, role);
  const std::optional<Unit> unit = index ? columns_[*index].unit : std::nullopt;
  if (!index || !unit) return std::nullopt;
  return scaled(number(*index), in_common_unit(1, *unit));
}

double RowCells::latency() {
  return plausible(in_common_units(value_column(Metric::latency)->role).value_or(Number{}).value, "latency");
}

// perftest prints 0.12 Gb/s beside 3.642456 Mpps: the one with more digits counts.
double RowCells::bandwidth(ByteCount size) {
  std::optional<Number> best = in_common_units(Role::bandwidth);
  const auto rate_index = find_column(columns_, Role::message_rate);
  const bool has_rate = rate_index && *rate_index < row_.cells.size() && number_in(row_.cells[*rate_index]) &&
                        row_.cells.size() >= columns_.size();
  if (const auto rate = has_rate || !best ? in_common_units(Role::message_rate) : std::nullopt) {
    const Number from_rate = scaled(*rate, static_cast<double>(size) * gigabits_per_million_bytes);
    if (!best || (from_rate.step < best->step && agree(from_rate, *best))) best = from_rate;
  }
  return plausible(size == 0 ? 0 : best.value_or(Number{}).value, "bandwidth");
}

std::optional<Unit> RowCells::implied_unit(ByteCount size) const {
  const auto index = find_column(columns_, Role::bandwidth);
  const auto rate = in_common_units(Role::message_rate);
  if (!index || !rate) return std::nullopt;
  const Number from_rate = scaled(*rate, static_cast<double>(size) * gigabits_per_million_bytes);
  for (const Unit unit : {Unit::mebibytes, Unit::gigabits, Unit::megabytes, Unit::gigabytes}) {
    if (agree(scaled(number(*index), in_common_unit(1, unit)), from_rate)) return unit;
  }
  return std::nullopt;
}

std::optional<ByteCount> RowCells::implied_size() const {
  const auto bandwidth = in_common_units(Role::bandwidth);
  const auto rate = in_common_units(Role::message_rate);
  if (!bandwidth || !rate || rate->value <= rate->step || bandwidth->value <= bandwidth->step)
    return std::nullopt;
  const auto bytes = [&](double sign) {
    return (bandwidth->value + sign * bandwidth->step / 2) / (rate->value - sign * rate->step / 2) /
           gigabits_per_million_bytes;
  };
  const double least = bytes(-1);
  const double most = bytes(1);
  if (most > 1.05 * least) return std::nullopt;
  // Of the sizes that fit the printed digits, the roundest.
  for (int bits = 40; bits >= 0; --bits) {
    const double size = std::ldexp(std::ceil(std::ldexp(least, -bits)), bits);
    if (size <= most && most < 1e12) return static_cast<ByteCount>(size);
  }
  return std::nullopt;
}

}  // namespace verbcheck::analysis
