#include "files/quantity.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <span>

#include "files/ascii.hpp"
#include "files/spelling.hpp"
#include "files/text.hpp"

namespace verbcheck::files {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};
using Units = std::span<const Unit>;

constexpr Unit size_units[] = {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
constexpr Unit time_units[] = {{"ns", 1},     {"us", 1e3},   {"ms", 1e6},      {"s", 1e9},      {"ps", 1e-3},
                               {"min", 6e10}, {"h", 3.6e12}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3}};
constexpr Unit bit_rate_units[] = {{"b/s", 1}, {"kb/s", 1e3}, {"Mb/s", 1e6}, {"Gb/s", 1e9}, {"Tb/s", 1e12}};
constexpr Unit other_rate_units[] = {{"bps", 1},     {"kbps", 1e3},     {"Mbps", 1e6},     {"Gbps", 1e9},
                                     {"Tbps", 1e12}, {"Mbit/s", 1e6},   {"Gbit/s", 1e9},   {"Tbit/s", 1e12},
                                     {"B/s", 8},     {"kB/s", 8e3},     {"MB/s", 8e6},     {"GB/s", 8e9},
                                     {"TB/s", 8e12}, {"KiB/s", 0x8p10}, {"MiB/s", 0x8p20}, {"GiB/s", 0x8p30}};
constexpr Unit frequency_units[] = {{"/s", 1}, {"k/s", 1e3}, {"M/s", 1e6}, {"G/s", 1e9}};

constexpr std::uint64_t largest_integer = std::numeric_limits<std::int64_t>::max();

std::optional<double> factor_of(std::string_view name, Units units) {
  const auto unit = std::ranges::find(units, name, &Unit::name);
  return unit == units.end() ? std::nullopt : std::optional(unit->factor);
}

// A number and its unit, taken apart.
class Quantity {
 public:
  Quantity(std::string_view text, const Place& place, std::string_view expected)
      : text_(trimmed(text)), place_(place), expected_(expected) {
    std::string_view rest = text_;
    negative = rest.starts_with('-');
    if (negative || rest.starts_with('+')) rest.remove_prefix(1);
    hexadecimal = rest.starts_with("0x") || rest.starts_with("0X");
    if (hexadecimal) rest.remove_prefix(2);
    for (; !rest.empty() && continues_number(rest); rest.remove_prefix(1)) {
      if (rest.front() != '_') digits += rest.front();
    }
    for (const std::string_view no_break_space : {"\u00a0", "\u202f"}) {
      if (rest.starts_with(no_break_space)) rest.remove_prefix(no_break_space.size());
    }
    unit = trimmed(rest);
    if (digits.empty()) refuse();
    if (unit.starts_with(',')) fail("has a comma; write a decimal point as '.', and thousands with no mark");
    refuse_leading_zero();
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(place_, in_quotes(text_) + " " + cause);
  }

  [[noreturn]] void refuse() const {
    throw InputError(place_, fmt::format("expected {}, but found {}", expected_, in_quotes(text_)));
  }

  bool is_whole() const { return hexadecimal || std::ranges::all_of(digits, is_digit); }

  std::uint64_t whole() const {
    std::uint64_t value = 0;
    const auto read =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, hexadecimal ? 16 : 10);
    if (read.ec != std::errc()) fail("does not fit in 64 bits");
    return value;
  }

  double magnitude(double factor) const {
    if (hexadecimal) return static_cast<double>(whole()) * factor;
    double value = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (read.ptr != digits.data() + digits.size()) refuse();
    if (read.ec != std::errc() || !std::isfinite(value * factor)) fail("is out of range");
    return value * factor;
  }

  bool negative = false;
  bool hexadecimal = false;
  std::string digits;
  std::string_view unit;

 private:
  bool continues_number(std::string_view rest) const {
    const char c = rest.front();
    if (c == '_') return !digits.empty();
    if (hexadecimal) return std::isxdigit(static_cast<unsigned char>(c)) != 0;
    if (c == '+' || c == '-') return digits.ends_with('e') || digits.ends_with('E');
    if (c == 'e' || c == 'E') return rest.find_first_of("0123456789+-") == 1;
    return is_digit(c) || c == '.';
  }

  void refuse_leading_zero() const {
    if (hexadecimal || digits.size() < 2 || digits[0] != '0' || !is_whole()) return;
    const std::string decimal = digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
    fail(fmt::format("could be decimal or octal; write {} without the leading zero, or use 0x",
                     in_quotes(decimal)));
  }

  std::string_view text_;
  const Place& place_;
  std::string_view expected_;
};

// "KB", "k", "kib" and their like.
void refuse_vague_size(const Quantity& quantity) {
  const std::string unit = boost::algorithm::to_upper_copy(std::string(quantity.unit));
  for (const Unit& binary : Units(size_units).subspan(1)) {
    const std::string letter(1, binary.name[0]);
    if (unit == letter + "IB") quantity.fail(fmt::format("has a misspelt unit; write {}", binary.name));
    if (unit != letter && unit != letter + "B") continue;
    quantity.fail(fmt::format("could count in 1000s or in 1024s; write {}{}, or the number of bytes",
                              quantity.digits, binary.name));
  }
}

std::uint64_t bytes_in(const Quantity& quantity, std::uint64_t most) {
  const std::optional<ByteCount> factor = quantity.unit.empty() ? 1 : size_unit(quantity.unit);
  if (!factor) {
    refuse_vague_size(quantity);
    quantity.refuse();
  }
  if (quantity.is_whole()) {
    if (quantity.whole() > most / *factor) quantity.fail("does not fit in a signed 64-bit integer");
    return quantity.whole() * *factor;
  }
  const double value = quantity.magnitude(static_cast<double>(*factor));
  if (value != std::floor(value)) quantity.fail("is not a whole number");
  if (value > 0x1p53) quantity.fail("is too large to be exact; write all its digits");
  return static_cast<std::uint64_t>(value);
}

std::string scaled(double value, Units rising) {
  const Unit* unit = rising.data();
  for (const Unit& larger : rising) {
    if (std::abs(value) >= larger.factor * 0.99995) unit = &larger;
  }
  const double number = value / unit->factor;
  if (std::abs(number) >= 1000) return fmt::format("{:.0f} {}", number, unit->name);
  return fmt::format("{:.4g} {}", number, unit->name);
}

}  // namespace

std::int64_t parse_integer(std::string_view text, const Place& place) {
  const Quantity quantity(text, place, "a whole number");
  const bool is_pattern = quantity.hexadecimal && quantity.unit.empty() && !quantity.negative;
  const std::uint64_t most = is_pattern ? ~std::uint64_t{0} : largest_integer + (quantity.negative ? 1 : 0);
  const std::uint64_t magnitude = bytes_in(quantity, most);
  return static_cast<std::int64_t>(quantity.negative ? 0 - magnitude : magnitude);
}

double parse_number(std::string_view text, const Place& place) {
  const Quantity quantity(text, place, "a number");
  if (!quantity.unit.empty()) quantity.refuse();
  return quantity.magnitude(quantity.negative ? -1 : 1);
}

ByteCount parse_size(std::string_view text, const Place& place) {
  const Quantity quantity(text, place, "a size such as 64 or 4KiB");
  if (quantity.negative) quantity.fail("is negative, which a size cannot be");
  return bytes_in(quantity, largest_integer);
}

Nanoseconds parse_time(std::string_view text, const Place& place) {
  const Quantity quantity(text, place, "a time such as 2us, in ps, ns, us, ms, s, min or h");
  if (quantity.negative) quantity.fail("is negative, which a time cannot be");
  if (quantity.unit.empty()) {
    if (quantity.magnitude(1) == 0) return {};
    quantity.fail(fmt::format("needs a unit, as in {0}us, {0}ms or {0}s", quantity.magnitude(1)));
  }
  const std::optional<double> factor = factor_of(quantity.unit, time_units);
  if (!factor) quantity.refuse();
  return Nanoseconds(quantity.magnitude(*factor));
}

double parse_bandwidth(std::string_view text, const Place& place) {
  const Quantity quantity(text, place, "a bandwidth such as 100Gb/s (bits) or 12.5GB/s (bytes)");
  std::optional<double> factor = factor_of(quantity.unit, bit_rate_units);
  if (!factor) factor = factor_of(quantity.unit, other_rate_units);
  if (!factor) quantity.refuse();
  const double bits_per_second = quantity.magnitude(*factor);
  if (quantity.negative || bits_per_second == 0) quantity.fail("must be above 0");
  return bits_per_second;
}

std::optional<ByteCount> size_unit(std::string_view unit) {
  const std::optional<double> factor = factor_of(unit, size_units);
  return factor ? std::optional(static_cast<ByteCount>(*factor)) : std::nullopt;
}

std::optional<Nanoseconds> time_unit(std::string_view unit) {
  const std::optional<double> factor = factor_of(unit, time_units);
  return factor ? std::optional(Nanoseconds(*factor)) : std::nullopt;
}

std::string format_size(ByteCount size) {
  const Unit* unit = size_units;
  for (const Unit& larger : size_units) {
    if (size != 0 && size % static_cast<ByteCount>(larger.factor) == 0) unit = &larger;
  }
  return fmt::format("{} {}", size / static_cast<ByteCount>(unit->factor), unit->name);
}

std::string format_time(Nanoseconds time) { return scaled(time.count(), Units(time_units).first(4)); }

std::string format_bandwidth(double bits_per_second) { return scaled(bits_per_second, bit_rate_units); }

std::string format_frequency(double per_second) { return scaled(per_second, frequency_units); }

std::string format_count(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

}  // namespace verbcheck::files
