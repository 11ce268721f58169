#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/sweep.hpp"
#include "files/quantity.hpp"
#include "files/spelling.hpp"
#include "files/text.hpp"

namespace verbcheck::cli {
namespace {

constexpr std::size_t most_points = 10'000;

[[noreturn]] void fail(const std::string& cause) { throw files::InputError({"--sweep"}, cause); }

void require_few(std::size_t points) {
  if (points > most_points) fail("that is more than " + files::format_count(most_points) + " runs");
}

// Numbers, times and rates are all stepped as integers. Times count picoseconds, and rates bits a second.
enum class Unit : std::uint8_t { none, time, rate };

Unit unit_of(std::string_view text) {
  if (text.ends_with("/s") || text.ends_with("bps")) return Unit::rate;
  return files::time_unit(text.substr(text.find_last_of("0123456789 ") + 1)) ? Unit::time : Unit::none;
}

std::int64_t read_bound(std::string_view text, Unit unit) {
  const files::Place place{"--sweep"};
  if (unit == Unit::none) return files::parse_integer(text, place);
  const double value = unit == Unit::time ? files::parse_time(text, place).count() * 1000
                                          : files::parse_bandwidth(text, place);
  if (value > 9e18) fail(files::in_quotes(text) + " is too large");
  return std::llround(value);
}

std::string spelled(std::int64_t value, Unit unit) {
  const auto number = static_cast<double>(value);
  if (unit == Unit::time)
    return value % 1000 == 0 ? fmt::format("{}ns", value / 1000) : fmt::format("{}ps", value);
  return unit == Unit::rate ? fmt::format("{}Gb/s", number / 1e9) : std::to_string(value);
}

// "FIRST..LAST", "FIRST..LAST:xFACTOR" or "FIRST..LAST:+STEP". LAST is always among the values.
void add_range(std::string_view text, std::vector<std::string>& values) {
  const std::size_t dots = text.find("..");
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const std::string_view last_text = files::trimmed(text.substr(dots + 2, colon - dots - 2));
  const std::string_view stride = colon == text.size() ? "x2" : files::trimmed(text.substr(colon + 1));
  const bool adds = stride.starts_with('+');
  if (!adds && !stride.starts_with('x'))
    fail("expected +STEP or xFACTOR after the colon of " + files::in_quotes(text));

  const Unit unit = unit_of(last_text);
  const std::int64_t first = read_bound(files::trimmed(text.substr(0, dots)), unit);
  const std::int64_t last = read_bound(last_text, unit);
  const std::int64_t step = read_bound(stride.substr(1), adds ? unit : Unit::none);
  if (first > last) fail("the range " + files::in_quotes(text) + " runs backwards");
  if (step < (adds ? 1 : 2)) fail(adds ? "a step must be above 0" : "a factor must be at least 2");
  if (!adds && (first < 0 || (first == 0 && unit != Unit::none))) {
    fail("the range " + files::in_quotes(text) + " cannot grow by a factor; give it a step, as in 0..8:+1");
  }
  for (std::int64_t value = first; value < last;) {
    values.push_back(spelled(value, unit));
    require_few(values.size());
    if (adds ? __builtin_add_overflow(value, step, &value) : __builtin_mul_overflow(value, step, &value))
      break;
    if (!adds && value == 0) value = 1;
  }
  values.push_back(spelled(last, unit));
}

std::vector<std::string> values_in(std::string_view list) {
  std::vector<std::string> values;
  for (const std::string_view item : files::comma_separated(list)) {
    if (item.empty()) fail("a value is missing in " + files::in_quotes(list));
    item.find("..") != item.npos ? add_range(item, values) : static_cast<void>(values.emplace_back(item));
  }
  return values;
}

}  // namespace

std::vector<harness::Settings> sweep_points(const std::vector<std::string>& sweeps) {
  std::vector<harness::Settings> points(1);
  for (const std::string_view sweep : sweeps) {
    const std::size_t equals = sweep.find('=');
    const std::string name(files::trimmed(sweep.substr(0, equals)));
    if (equals == sweep.npos || name.empty()) {
      fail("expected PARAM=VALUES, such as size=2..8MiB, but found " + files::in_quotes(sweep));
    }
    for (const harness::Setting& earlier : points.front()) {
      if (earlier.name == name)
        fail(files::in_quotes(name) + " is swept twice; join its values with a comma");
    }
    const std::vector<std::string> values = values_in(sweep.substr(equals + 1));
    require_few(points.size() * values.size());
    std::vector<harness::Settings> more;
    for (const harness::Settings& point : points) {
      for (const std::string& value : values) more.emplace_back(point).push_back({name, value, {"--sweep"}});
    }
    points = std::move(more);
  }
  return points;
}

}  // namespace verbcheck::cli
