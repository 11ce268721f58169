#include "analysis/read/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/quantity.hpp"
#include "files/spelling.hpp"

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

void RowCells::require_whole() const {
  const std::vector<std::string>& cells = row_.cells;
  if (row_.may_be_cut) throw BadRow("it may be cut short, since the file ends in its last number");
  const bool has_more = cells.size() > columns_.size() && number_in(cells[columns_.size()]);
  if (cells.size() >= columns_.size() && !has_more) return;
  throw BadRow(fmt::format("it has {} under {}{}", files::counted(cells.size(), "cell"),
                           files::counted(columns_.size(), "title"),
                           has_more ? "" : ", and may be cut short"));
}

std::optional<std::string> RowCells::choose(Role role, const files::Place& place) {
  const auto rank = [&](const Column& column) { return std::pair(column.role == role, column.claim); };
  Column& best = *std::ranges::max_element(columns_, {}, rank);
  if (best.role != role) return std::nullopt;
  files::Names unused;
  for (Column& other : columns_) {
    if (&other == &best || other.role != role) continue;
    if (rank(other) == rank(best) && !is_same_quantity(other, best)) {
      throw files::InputError(
          place, fmt::format(
                     "the columns {} and {} could both be meant; {}", files::in_quotes(best.title),
                     files::in_quotes(other.title),
                     role == Role::size || other.title == best.title ? "delete one" : "give --column TITLE"));
    }
    other.role = Role::other;
    unused.push_back(other.title);
  }
  if (unused.empty() && (best.claim != Claim::by_unit || role == Role::size)) return std::nullopt;
  return fmt::format("the column {} is taken for the {}{}", files::in_quotes(best.title),
                     role == Role::size ? "size" : "measurement",
                     unused.empty() ? "" : ", and not " + files::in_quotes(unused.front()));
}

const std::string& RowCells::cell(std::size_t index) const { return row_.cells.at(index); }

Number RowCells::number(std::size_t index) const {
  const auto number = number_in(cell(index));
  if (!number) throw BadRow(files::in_quotes(cell(index)) + " is not a number");
  return *number;
}

std::optional<std::uint64_t> RowCells::count(Role role) const {
  const auto index = find_column(columns_, role);
  if (!index) return std::nullopt;
  const std::uint64_t each = columns_[*index].bytes_each;
  if (const auto plain = each > 1 ? number_in(cell(*index)) : std::nullopt) {
    const double bytes = plain->value * static_cast<double>(each);
    if (bytes >= 0 && bytes <= 1e15 && bytes == std::floor(bytes)) return static_cast<std::uint64_t>(bytes);
    throw BadRow(fmt::format("{} times {} is not a whole number of bytes up to 10^15", cell(*index), each));
  }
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
  const Number latency = in_common_units(value_column(Metric::latency)->role).value_or(Number{});
  plausible(latency.value, "latency");
  for (const auto& [role, sign] : {std::pair(Role::least_latency, -1), std::pair(Role::most_latency, 1)}) {
    const auto index = find_column(columns_, role);
    const auto bound = index && number_in(cell(*index)) ? in_common_units(role) : std::nullopt;
    if (bound && sign * (latency.value - bound->value) > latency.step + bound->step)
      throw BadRow(fmt::format("its latency is {} its {}", sign < 0 ? "below" : "above",
                               sign < 0 ? "minimum" : "maximum"));
  }
  return latency.value;
}

// perftest prints 0.12 Gb/s beside 3.642456 Mpps: the one with more digits counts.
double RowCells::bandwidth(ByteCount size) {
  constexpr double loose_units = 0.1;  // A GiB is 7% more than a GB.
  std::optional<Number> best = in_common_units(Role::bandwidth);
  const auto rate_index = find_column(columns_, Role::message_rate);
  const bool has_rate = rate_index && number_in(cell(*rate_index));
  if (const auto rate = has_rate || !best ? in_common_units(Role::message_rate) : std::nullopt) {
    const Number from_rate = scaled(*rate, static_cast<double>(size) * gigabits_per_million_bytes);
    if (best && !agree(from_rate, {best->value, best->step + loose_units * best->value})) {
      throw BadRow(fmt::format("its bandwidth is {:.4g} Gb/s, but its size and message rate give {:.4g}",
                               best->value, from_rate.value));
    }
    if (!best || (from_rate.step < best->step && agree(from_rate, *best))) best = from_rate;
  }
  return plausible(size == 0 ? 0 : best.value_or(Number{}).value, "bandwidth");
}

void RowCells::require_bus_bandwidth(double gigabits) const {
  constexpr double rounding_of_time = 0.005;
  const auto printed = in_common_units(Role::bus_bandwidth);
  if (!printed || agree(*printed, {gigabits, rounding_of_time * gigabits})) return;
  throw BadRow(
      fmt::format("its bus bandwidth is {:.4g} Gb/s, but its size and time give {:.4g} for this "
                  "benchmark and number of ranks",
                  printed->value, gigabits));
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
