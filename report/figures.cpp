#include "report/figures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/escape.hpp"
#include "files/quantity.hpp"

namespace verbcheck::report {
namespace {

// The fastest first.
std::vector<const Measure*> members_by_latency(const Measure& measure) {
  std::vector<const Measure*> members;
  members.reserve(measure.members.size());
  for (const Measure& member : measure.members) members.push_back(&member);
  std::ranges::stable_sort(members, {}, &Measure::latency_mean);
  return members;
}

}  // namespace

std::span<const Figure> timed_figures() {
  static constexpr Figure figures[] = {
      {"time_ns", [](const Measure& m) { return m.time.count(); }},
      {"latency_ns", [](const Measure& m) { return m.latency_mean.count(); }},
      {"latency_min_ns", [](const Measure& m) { return m.latency_min.count(); }},
      {"latency_p50_ns", [](const Measure& m) { return m.latency_p50.count(); }},
      {"latency_p90_ns", [](const Measure& m) { return m.latency_p90.count(); }},
      {"latency_p99_ns", [](const Measure& m) { return m.latency_p99.count(); }},
      {"latency_max_ns", [](const Measure& m) { return m.latency_max.count(); }},
      {"bandwidth_gbps", [](const Measure& m) { return m.gigabits_per_second(); }},
      {"messages_per_second", [](const Measure& m) { return m.messages_per_second(); }}};
  return figures;
}

bool UndeterminedFigures::has(const std::string& measure, std::string_view key) const {
  const auto found = keys.find(measure);
  return found != keys.end() && found->second.contains(key);
}

std::vector<files::Row> measure_rows(const std::vector<Measure>& measures,
                                     const UndeterminedFigures& undetermined) {
  if (measures.empty()) return {};
  std::vector<files::Row> rows{{"measure", "passes", "latency", "p50", "p99", "bandwidth", "message rate"}};
  for (const Measure& measure : measures) {
    files::Row& row = rows.emplace_back(files::Row{measure.name, files::format_count(measure.passes)});
    if (measure.passes == 0) continue;
    const std::pair<std::string_view, std::string> cells[] = {
        {"latency_ns", files::format_time(measure.latency_mean)},
        {"latency_p50_ns", files::format_time(measure.latency_p50)},
        {"latency_p99_ns", files::format_time(measure.latency_p99)},
        {"bandwidth_gbps", files::format_bandwidth(measure.gigabits_per_second() * 1e9)},
        {"messages_per_second", files::format_frequency(measure.messages_per_second())}};
    for (const auto& [key, text] : cells)
      row.push_back(text + (undetermined.has(measure.name, key) ? "*" : ""));
  }
  return rows;
}

std::vector<files::Row> member_rows(const std::vector<Measure>& measures,
                                    const UndeterminedFigures& undetermined) {
  constexpr double notable_ratio = 1.05;
  std::vector<files::Row> rows{{"latency by thread", "threads", "fastest", "", "median", "slowest", ""}};
  for (const Measure& measure : measures) {
    const std::vector<const Measure*> members = members_by_latency(measure);
    if (members.empty() || members.back()->latency_mean <= notable_ratio * members.front()->latency_mean)
      continue;
    const auto latency = [&](const Measure* member) {
      return files::format_time(member->latency_mean) +
             (undetermined.has(measure.name, "latency_ns") ? "*" : "");
    };
    rows.push_back({measure.name, files::format_count(members.size()), latency(members.front()),
                    members.front()->name, latency(members[(members.size() - 1) / 2]),
                    latency(members.back()), members.back()->name});
  }
  if (rows.size() == 1) rows.clear();
  return rows;
}

std::string undetermined_note(const std::string& profile) {
  return fmt::format("\n  * Assumed, not predicted: it rests on costs that profile {} leaves undetermined.\n",
                     files::printable(profile));
}

}  // namespace verbcheck::report
