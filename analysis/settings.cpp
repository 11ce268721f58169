#include "analysis/settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/quantity.hpp"
#include "files/spelling.hpp"
#include "transport/resources.hpp"
#include "transport/work.hpp"

namespace verbcheck::analysis {
namespace {

// Empty for a setting that is a number.
Spellings words_of(Setting setting) {
  static constexpr std::string_view no_yes[] = {"no", "yes"};
  switch (setting) {
    case Setting::operation: return spellings(Opcode{}).first(static_cast<std::size_t>(Opcode::read) + 1);
    case Setting::service: return spellings(Service{});
    case Setting::rails:
    case Setting::bidirectional: return no_yes;
    case Setting::link_layer: return spellings(LinkLayer{});
    case Setting::unit: return spellings(Unit{});
    default: return {};
  }
}

std::pair<std::int64_t, std::int64_t> range_of(Setting setting) {
  switch (setting) {
    case Setting::size: return {0, std::int64_t{1} << 40};
    case Setting::iterations: return {1, std::int64_t{1} << 50};
    case Setting::warmup: return {0, std::int64_t{1} << 50};
    case Setting::max_inline: return {0, 1 << 20};
    case Setting::leaf: return {0, 1 << 16};
    case Setting::nics: return {1, 256};
    case Setting::mtu: return {64, 1 << 20};
    default: return {1, 1 << 24};
  }
}

}  // namespace

Spellings spellings(Metric) {
  static constexpr std::string_view names[] = {"latency", "bandwidth", "message_rate"};
  return names;
}

Spellings spellings(Unit) {
  static constexpr std::string_view names[] = {"ns",    "us",    "ms",    "s",    "b/s",  "kb/s",
                                               "Mb/s",  "Gb/s",  "B/s",   "kB/s", "MB/s", "GB/s",
                                               "KiB/s", "MiB/s", "GiB/s", "1/s",  "k/s",  "M/s"};
  return names;
}

Spellings spellings(LinkLayer) {
  static constexpr std::string_view names[] = {"infiniband", "ethernet"};
  return names;
}

Spellings spellings(Setting) {
  static constexpr std::string_view names[] = {
      "size",   "iterations", "warmup", "operation",  "bidirectional",
      "qps",    "pairs",      "depth",  "rx_depth",   "window",
      "cq_mod", "post_list",  "inline", "max_reads",  "ranks",
      "nodes",  "nics",       "leaf",   "rails",      "oversubscription",
      "ppn",    "service",    "mtu",    "link_layer", "unit"};
  return names;
}

Metric metric_of(Unit unit) {
  if (unit <= Unit::seconds) return Metric::latency;
  return unit <= Unit::gibibytes ? Metric::bandwidth : Metric::message_rate;
}

Unit unit_of(Metric metric) {
  if (metric == Metric::latency) return Unit::us;
  return metric == Metric::bandwidth ? Unit::gigabits : Unit::million_messages;
}

double in_common_unit(double value, Unit unit) {
  switch (unit) {
    case Unit::seconds: return value * 1e6;
    case Unit::bits: return value / 1e9;
    case Unit::bytes: return value * 8 / 1e9;
    case Unit::kilobytes: return value * 8 / 1e6;
    case Unit::kibibytes: return value * 8 * (1 << 10) / 1e9;
    case Unit::ns:
    case Unit::thousand_messages:
    case Unit::megabits: return value / 1e3;
    case Unit::ms: return value * 1e3;
    case Unit::megabytes: return value * 8 / 1e3;
    case Unit::gigabytes: return value * 8;
    case Unit::mebibytes: return value * 8 * (1 << 20) / 1e9;
    case Unit::gibibytes: return value * 8 * (1 << 30) / 1e9;
    case Unit::kilobits:
    case Unit::messages: return value / 1e6;
    default: return value;
  }
}

std::int64_t parse_setting(Setting setting, std::string_view text, const files::Place& place) {
  if (setting == Setting::bidirectional || setting == Setting::rails) {
    if (text == "1" || text == "true") return 1;
    if (text == "0" || text == "false") return 0;
  }
  if (const Spellings words = words_of(setting); !words.empty()) {
    const auto found = std::ranges::find(words, text);
    if (found == words.end())
      throw files::InputError(place, files::unknown_name(name_of(setting), text, words));
    return found - words.begin();
  }
  const std::int64_t value = files::parse_integer(text, place);
  const auto [least, most] = range_of(setting);
  if (value < least || value > most) {
    throw files::InputError(
        place, fmt::format("{} must be from {} to {}, but is {}", name_of(setting), least, most, value));
  }
  return value;
}

std::string format_setting(Setting setting, std::int64_t value) {
  const Spellings words = words_of(setting);
  return words.empty() ? std::to_string(value) : std::string(words[value]);
}

}  // namespace verbcheck::analysis
