#include "verbcheck/analysis/read/columns.hpp"

#include <algorithm>

namespace verbcheck::analysis {
namespace {

using Keys = std::initializer_list<std::string_view>;

bool is_among(std::string_view key, Keys keys) { return std::ranges::find(keys, key) != keys.end(); }

bool has_any(std::string_view key, Keys parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(key, part); });
}

std::optional<Unit> unit_spelt(std::string_view word) {
  const std::string key = key_of(word);
  if (word.starts_with("µs") || word.starts_with("μs") ||
      is_among(key, {"us", "usec", "usecs", "usecxfer"})) {
    return Unit::us;
  }
  if (is_among(key, {"ns", "nsec"})) return Unit::ns;
  if (is_among(key, {"ms", "msec"})) return word.starts_with("M/") ? Unit::million_messages : Unit::ms;
  if (is_among(key, {"mibs", "mibsec", "mibps"})) return Unit::mebibytes;
  if (is_among(key, {"gibs", "gibsec", "gibps"})) return Unit::gibibytes;
  if (is_among(key, {"mbits", "mbitsec", "mbitssec"})) return Unit::megabits;
  if (is_among(key, {"gbits", "gbitsec", "gbitssec"})) return Unit::gigabits;
  // Bits and bytes differ by the case of one letter, which a title in capitals has lost.
  const bool bytes = contains(word, "B");
  if (is_among(word, {"MBPS", "GBPS"})) return std::nullopt;
  if (is_among(key, {"mbs", "mbsec", "mbps"})) return bytes ? Unit::megabytes : Unit::megabits;
  if (is_among(key, {"gbs", "gbsec", "gbps"})) return bytes ? Unit::gigabytes : Unit::gigabits;
  if (is_among(key, {"mpps", "mxferssec", "mops", "mmsgs"})) return Unit::million_messages;
  if (is_among(key, {"messagess", "msgs", "msgss", "pps", "1s"})) return Unit::messages;
  return std::nullopt;
}

std::string_view last_word_of(std::string_view title) {
  const Words words = split(title, " \t_()[],");
  return words.empty() ? std::string_view() : words.back();
}

Role role_of(std::string_view key, std::optional<Unit> unit) {
  if (is_among(key, {"bytes", "size", "sizeb", "sizebytes", "msgsize", "messagesize", "messagesizebytes"})) {
    return Role::size;
  }
  if (is_among(key, {"iterations", "iters", "niterations", "sent"})) return Role::iterations;
  if (has_any(key, {"typical", "median", "p50"})) return Role::typical_latency;
  if (has_any(key, {"min", "max", "peak", "stdev", "percentile", "p9", "tail", "port", "time"})) {
    return Role::other;
  }
  if (has_any(key, {"msgrate", "messagerate"})) return Role::message_rate;
  if (has_any(key, {"bw", "bandwidth", "throughput"})) return Role::bandwidth;
  if (has_any(key, {"latency", "tavg"}) || key == "lat") return Role::mean_latency;
  if (!unit) return Role::other;
  if (metric_of(*unit) == Metric::latency) return Role::mean_latency;
  return metric_of(*unit) == Metric::bandwidth ? Role::bandwidth : Role::message_rate;
}

// Titles hold spaces, and pasting squeezes the wider gaps between them, so their ends are told by their form.
bool ends_title(std::string_view word) {
  return word.ends_with(']') || word.ends_with(')') || contains(word, "/") ||
         is_among(key_of(word), {"bytes", "size", "iterations", "iters", "sent", "ack", "total", "time",
                                 "name", "validation"});
}

std::vector<Column> titled(Keys titles) {
  std::vector<Column> columns;
  for (const std::string_view title : titles) columns.push_back(column_titled(title));
  return columns;
}

std::vector<Column> usual_perftest_columns(Metric metric, std::size_t cell_count) {
  if (cell_count < 4) return {};
  if (metric == Metric::bandwidth) {
    if (cell_count == 4) return titled({"bytes", "iterations", "peak", "bw"});
    return titled({"bytes", "iterations", "peak", "bw", "Mpps"});
  }
  if (cell_count == 4) return titled({"bytes", "iterations", "us", "tps"});
  return titled({"bytes", "iterations", "min", "max", "typical us"});
}

// The latency of a ping-pong is taken over the whole run, since a percentile of a few passes says little.
std::vector<Column> usual_ucx_columns(std::size_t cell_count) {
  if (cell_count == 4) return titled({"iterations", "us", "MiB/s", "msg/s"});  // Several threads.
  if (cell_count < 8) return {};
  return titled({"iterations", "", "", "us", "", "MiB/s", "", "msg/s"});
}

}  // namespace

std::optional<std::size_t> find_column(std::span<const Column> columns, Role role) {
  const auto found = std::ranges::find(columns, role, &Column::role);
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

bool has_value_column(std::span<const Column> columns) {
  return std::ranges::any_of(columns, [](const Column& column) { return column.role > Role::iterations; });
}

Column column_titled(std::string_view title) {
  const std::string_view last_word = last_word_of(title);
  const Role role = role_of(key_of(title), unit_spelt(last_word));
  return {role, unit_for(role, last_word)};
}

std::optional<Unit> unit_for(Role role, std::string_view word) {
  const std::optional<Unit> unit = unit_spelt(word);
  const Metric metric = role == Role::bandwidth      ? Metric::bandwidth
                        : role == Role::message_rate ? Metric::message_rate
                                                     : Metric::latency;
  return unit && metric_of(*unit) == metric ? unit : std::nullopt;
}

Quantity split_quantity(std::string_view cell) {
  const std::size_t end = cell.find_first_not_of(numeral_characters);
  if (end == 0 || end == cell.npos || !unit_spelt(cell.substr(end))) return {cell, {}};
  return {files::trimmed(cell.substr(0, end)), cell.substr(end)};
}

bool may_mean_bits(std::string_view title) {
  return is_among(last_word_of(title), {"MB/S", "GB/S", "MB/SEC", "GB/SEC"});
}

std::vector<Column> columns_in(std::string_view line) {
  std::vector<Column> columns;
  std::string title;
  for (const std::string_view word : split(line, " \t|")) {
    title.append(word).append(" ");
    if (!ends_title(word)) continue;
    columns.push_back(column_titled(title));
    title.clear();
  }
  const auto size = find_column(columns, Role::size);
  if (!size || *size > 1 || !has_value_column(columns)) columns.clear();
  return columns;
}

std::vector<Column> usual_columns(const Benchmark& benchmark, std::size_t cell_count) {
  switch (benchmark.tool) {
    case Tool::perftest: return usual_perftest_columns(benchmark.metric, cell_count);
    case Tool::ucx: return usual_ucx_columns(cell_count);
    case Tool::fabtests:
      if (cell_count != 7) return {};
      return titled({"bytes", "iters", "total", "time", "MB/sec", "usec/xfer", "Mxfers/sec"});
    case Tool::osu:
      if (cell_count < 2 || cell_count > 3) return {};
      return titled({"size", benchmark.metric == Metric::latency ? "us" : "MB/s"});
  }
  return {};
}

}  // namespace verbcheck::analysis
