#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/quantity.hpp"

namespace verbcheck::cli {
namespace {

files::Place place_of(const Option& option) { return {std::string(option.name)}; }

template <class Value>
std::optional<Value> parsed(const Arguments& arguments, const Option& option,
                            Value (*parse)(std::string_view, const files::Place&)) {
  const std::optional<std::string> text = arguments.text(option);
  return text ? std::optional(parse(*text, place_of(option))) : std::nullopt;
}

}  // namespace

std::vector<std::string> Arguments::all(const Option& option) const {
  const auto given = values.find(option.name);
  return given == values.end() ? std::vector<std::string>{} : given->second;
}

std::optional<std::string> Arguments::text(const Option& option) const {
  return has(option) ? std::optional(all(option).back()) : std::nullopt;
}

std::string Arguments::required(const Option& option) const {
  if (!has(option)) throw files::InputError(fmt::format("{} {} is required", option.name, option.value));
  return all(option).back();
}

std::optional<std::uint64_t> Arguments::count(const Option& option, std::uint64_t least,
                                              std::uint64_t most) const {
  const std::optional<std::int64_t> value = parsed(*this, option, files::parse_integer);
  if (!value) return std::nullopt;
  const auto count = static_cast<std::uint64_t>(*value);
  if (*value < 0 || count < least)
    throw files::InputError(place_of(option), fmt::format("must be at least {}", least));
  if (count > most) throw files::InputError(place_of(option), fmt::format("must be at most {}", most));
  return count;
}

std::optional<double> Arguments::number(const Option& option) const {
  return parsed(*this, option, files::parse_number);
}

std::optional<ByteCount> Arguments::size(const Option& option) const {
  return parsed(*this, option, files::parse_size);
}

// Clocks count nanoseconds in 64 bits, which would overflow after 292 years.
std::optional<Nanoseconds> Arguments::time(const Option& option) const {
  const std::optional<Nanoseconds> value = parsed(*this, option, files::parse_time);
  if (value > std::chrono::years(10)) throw files::InputError(place_of(option), "must be at most 10 years");
  return value;
}

std::optional<std::string> Arguments::one_of(const Option& option, const files::Names& names) const {
  std::optional<std::string> value = text(option);
  if (!value || std::ranges::count(names, *value) != 0) return value;
  throw files::InputError(place_of(option), files::unknown_name("value", *value, names));
}

void Arguments::refuse(const Options& options, const std::string& cause) const {
  for (const Option& option : options) {
    if (has(option)) throw files::InputError(place_of(option), cause);
  }
}

}  // namespace verbcheck::cli
