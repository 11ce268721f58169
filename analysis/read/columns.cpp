#include "analysis/read/columns.hpp"

#include <algorithm>
#include <tuple>

#include "files/text.hpp"

namespace verbcheck::analysis {
namespace {

using Keys = std::initializer_list<std::string_view>;

bool is_among(std::string_view key, Keys keys) { return std::ranges::find(keys, key) != keys.end(); }

bool has_any(std::string_view key, Keys parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(key, part); });
}

// "Gb/s", "Mbit/sec", "MiB/s", "Mbytes/sec", "gbps".
std::optional<Unit> bandwidth_unit(std::string_view word, std::string_view key) {
  static constexpr std::tuple<std::string_view, Unit, Unit> prefixes[] = {
      {"ki", Unit::kibibytes, Unit::kibibytes},
      {"mi", Unit::mebibytes, Unit::mebibytes},
      {"gi", Unit::gibibytes, Unit::gibibytes},
      {"k", Unit::kilobits, Unit::kilobytes},
      {"m", Unit::megabits, Unit::megabytes},
      {"g", Unit::gigabits, Unit::gigabytes},
      {"", Unit::bits, Unit::bytes}};
  // Bits and bytes differ by the case of one letter, which a title in capitals has lost.
  if (word.ends_with("BPS")) return std::nullopt;
  for (const auto& [prefix, in_bits, in_bytes] : prefixes) {
    if (!key.starts_with(prefix)) continue;
    const std::string_view rest = key.substr(prefix.size());
    if (is_among(rest, {"bytess", "bytessec", "bytesec"})) return in_bytes;
    if (prefix.size() < 2 && is_among(rest, {"bits", "bitss", "bitsec", "bitssec"})) return in_bits;
    if (prefix.empty() && !contains(word, "/") && rest != "bps") continue;
    if (is_among(rest, {"bs", "bsec", "bps"})) return contains(word, "B") ? in_bytes : in_bits;
  }
  return std::nullopt;
}

std::optional<Unit> unit_spelt(std::string_view word) {
  const std::string key = key_of(word);
  if (word.starts_with("µs") || word.starts_with("μs") ||
      is_among(key, {"us", "usec", "usecs", "usecxfer", "microseconds"})) {
    return Unit::us;
  }
  if (is_among(key, {"ns", "nsec", "nanoseconds"})) return Unit::ns;
  if (is_among(key, {"ms", "msec", "milliseconds"}))
    return word.starts_with("M/") ? Unit::million_messages : Unit::ms;
  if (is_among(word, {"s", "sec", "seconds"})) return Unit::seconds;
  if (is_among(key, {"mpps", "mxferssec", "mops", "mmsgs"})) return Unit::million_messages;
  if (is_among(key, {"kpps", "kops", "kmsgs"}) || word == "k/s") return Unit::thousand_messages;
  if (is_among(key, {"messagess", "msgs", "msgss", "msgsec", "pps", "1s"})) return Unit::messages;
  return bandwidth_unit(word, key);
}

Words words_of(std::string_view title) { return split(title, " \t_()[],"); }

std::string_view last_word_of(std::string_view title) {
  const Words words = words_of(title);
  return words.empty() ? std::string_view() : words.back();
}

// The key of a title, less its unit.
std::string quantity_in(std::string_view title) {
  std::string key = key_of(title);
  const std::string_view last = last_word_of(title);
  if (unit_spelt(last)) key.resize(key.size() - key_of(last).size());
  return key;
}

// "Size", "msg_bytes" or "Message size (KB)". As the benchmarks print them, 1 KB is 1024 bytes.
std::optional<std::uint64_t> size_unit_in(std::string_view key) {
  static constexpr std::pair<std::string_view, int> units[] = {
      {"", 0},        {"b", 0},   {"bytes", 0}, {"inbytes", 0}, {"kb", 10}, {"kib", 10},
      {"kbytes", 10}, {"mb", 20}, {"mib", 20},  {"mbytes", 20}, {"gb", 30}, {"gib", 30}};
  for (const std::string_view owner : {"message", "msg", "payload", "transfer"}) {
    if (key.starts_with(owner)) key.remove_prefix(owner.size());
  }
  if (key == "bytes") return 1;
  for (const auto& [unit, bits] : units) {
    if (key.starts_with("size") && key.substr(4) == unit) return std::uint64_t{1} << bits;
  }
  return std::nullopt;
}

// The spread of the measurement, or something that it is set against.
bool is_beside_the_measurement(std::string_view title, std::string_view key) {
  const auto is_such_a_word = [](std::string_view word) {
    return is_among(key_of(word),
                    {"sd",    "std", "dev",   "err", "var",   "ci", "iqr", "diff", "link", "line",
                     "limit", "sim", "model", "ref", "ideal", "p1", "p5",  "p10",  "p25",  "p75"});
  };
  return std::ranges::any_of(words_of(title), is_such_a_word) ||
         has_any(key,
                 {"min",       "max",       "peak",     "stdev",    "stddev",   "stderr",     "deviation",
                  "variance",  "sigma",     "error",    "jitter",   "delta",    "percentile", "p9",
                  "tail",      "port",      "time",     "nominal",  "expected", "target",     "theoretical",
                  "simulated", "predicted", "baseline", "capacity", "linerate", "linkrate"});
}

Role role_by_name(std::string_view title, std::string_view key) {
  if (is_among(key, {"iterations", "iters", "niterations", "sent", "repetitions"})) return Role::iterations;
  if (is_beside_the_measurement(title, key)) {
    if (key.starts_with("tmin") || key.starts_with("minlat")) return Role::least_latency;
    return key.starts_with("tmax") || key.starts_with("maxlat") ? Role::most_latency : Role::other;
  }
  if (has_any(key, {"msgrate", "messagerate"})) return Role::message_rate;
  if (has_any(key, {"bw", "bandwidth", "throughput"})) return Role::bandwidth;
  if (has_any(key, {"typical", "median", "p50"})) return Role::typical_latency;
  const bool is_latency = has_any(key, {"latency", "tavg"}) || is_among(quantity_in(title), {"lat", "t"});
  return is_latency && key != "t" ? Role::mean_latency : Role::other;
}

Role role_by_unit(Unit unit) {
  if (unit == Unit::seconds) return Role::other;  // The length of the run, far more often than a latency.
  if (metric_of(unit) == Metric::latency) return Role::mean_latency;
  return metric_of(unit) == Metric::bandwidth ? Role::bandwidth : Role::message_rate;
}

// Titles hold spaces, and pasting squeezes the wider gaps between them, so their ends are told by their form.
bool ends_title(std::string_view word) {
  return word.ends_with(']') || word.ends_with(')') || contains(word, "/") ||
         is_among(key_of(word), {"bytes", "size", "iterations", "iters", "sent", "ack", "total", "time",
                                 "name", "validation", "repetitions"});
}

std::vector<Column> titled(Keys titles) {
  std::vector<Column> columns;
  for (const std::string_view title : titles) columns.push_back(column_titled(title));
  return columns;
}

// --cpu_util adds a last column, and --report-per-port four.
std::vector<Column> usual_perftest_columns(Metric metric, std::size_t cell_count) {
  const auto is_one_of = [&](std::initializer_list<std::size_t> counts) {
    return std::ranges::count(counts, cell_count) != 0;
  };
  std::vector<Column> columns;
  if (metric == Metric::bandwidth && is_one_of({4, 5, 6, 9})) {
    columns = titled({"bytes", "iterations", "peak", "bw", "Mpps"});
  } else if (metric == Metric::latency && cell_count == 4) {
    columns = titled({"bytes", "iterations", "us", "tps"});
  } else if (metric == Metric::latency && is_one_of({5, 7, 9, 10})) {
    columns = titled({"bytes", "iterations", "t_min us", "t_max us", "typical us"});
  }
  if (!columns.empty()) columns.resize(cell_count);
  return columns;
}

// The latency of a ping-pong is taken over the whole run, since a percentile of a few passes says little.
std::vector<Column> usual_ucx_columns(std::size_t cell_count) {
  if (cell_count == 4) return titled({"iterations", "us", "MiB/s", "msg/s"});  // Several threads.
  if (cell_count != 8) return {};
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
  Column column{.title = std::string(files::trimmed(title))};
  const std::string key = key_of(title);
  if (const std::optional<std::uint64_t> bytes = size_unit_in(key)) {
    column.role = Role::size;
    column.bytes_each = *bytes;
    column.claim = key == "bytes" ? Claim::by_unit : Claim::by_name;
    return column;
  }
  const std::string_view last_word = last_word_of(title);
  const std::optional<Unit> unit = unit_spelt(last_word);
  column.role = role_by_name(title, key);
  const bool is_median_rate =
      column.role == Role::typical_latency && unit && metric_of(*unit) != Metric::latency;
  if (is_median_rate || (column.role == Role::other && unit && !is_beside_the_measurement(title, key))) {
    column.role = role_by_unit(*unit);
    if (!is_among(quantity_in(title), {"", "avg", "average", "mean", "rate"})) column.claim = Claim::by_unit;
  }
  if (has_any(key, {"measured", "achieved", "observed", "actual"})) column.claim = Claim::measured;
  column.unit = unit_for(column.role, last_word);
  return column;
}

Column as_measurement(Column column, Metric metric) {
  column.claim = Claim::measured;
  if (column.role > Role::iterations) return column;
  column.role = metric == Metric::latency ? Role::mean_latency : Role::bandwidth;
  column.unit = unit_for(column.role, last_word_of(column.title));
  return column;
}

bool is_same_quantity(const Column& a, const Column& b) {
  return a.unit != b.unit && quantity_in(a.title) == quantity_in(b.title);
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
  return is_among(last_word_of(title), {"KB/S", "MB/S", "GB/S", "MB/SEC", "GB/SEC"});
}

std::vector<Column> columns_in(std::string_view line) {
  std::vector<Column> columns;
  std::string title;
  for (const std::string_view word : split(line, " \t|")) {
    if (title.empty() && !columns.empty() && (word[0] == '(' || word[0] == '[')) {
      title = columns.back().title + " ";  // The unit of "Size (KB)".
      columns.pop_back();
    }
    title.append(word).append(" ");
    if (!ends_title(word)) continue;
    columns.push_back(column_titled(title));
    title.clear();
  }
  if (!key_of(title).empty()) columns.push_back({.title = title});  // perftest's "tps average".
  const auto size = find_column(columns, Role::size);
  if (!size || *size > 1 || !has_value_column(columns)) columns.clear();
  return columns;
}

std::vector<Column> usual_columns(const Benchmark& benchmark, std::size_t cell_count) {
  switch (benchmark.tool) {
    case Tool::perftest: return usual_perftest_columns(benchmark.metric, cell_count);
    case Tool::imb:
    case Tool::nccl: return {};
    case Tool::ucx: return usual_ucx_columns(cell_count);
    case Tool::fabtests:
      if (cell_count != 7) return {};
      return titled({"bytes", "iters", "total", "time", "MB/sec", "usec/xfer", "Mxfers/sec"});
    case Tool::osu:
      if (cell_count == 2) return titled({"size", benchmark.metric == Metric::latency ? "us" : "MB/s"});
      if (cell_count != 3 || benchmark.metric == Metric::latency) return {};
      return titled({"size", "MB/s", "Messages/s"});
  }
  return {};
}

}  // namespace verbcheck::analysis
