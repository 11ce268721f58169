#include "analysis/undetermined.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/collective.hpp"
#include "analysis/fit/samples.hpp"

namespace verbcheck::analysis {
namespace {

// The rows that determine a cost, at least as part of a sum.
enum class ShownBy : std::uint8_t {
  small_stream,
  small_latency,
  round_trip,
  small_message,
  large_message,
  own_rows
};

constexpr std::pair<std::string_view, ShownBy> fittable_costs[] = {
    {"post", ShownBy::small_stream},
    {"doorbell", ShownBy::small_stream},
    {"poll", ShownBy::small_message},
    {"empty_poll", ShownBy::small_message},
    {"post_receive", ShownBy::small_message},
    {"doorbell_latency", ShownBy::small_latency},
    {"dma_read", ShownBy::small_latency},
    {"dma_write", ShownBy::small_latency},
    {"completion_write", ShownBy::small_latency},
    {"hop_latency", ShownBy::small_latency},
    {"nic_latency", ShownBy::small_latency},
    {"acknowledge", ShownBy::small_latency},
    {"buffering_bandwidth", ShownBy::small_latency},
    {"link_bandwidth", ShownBy::large_message},
    {"pcie_bandwidth", ShownBy::large_message},
    {"inline_bandwidth", ShownBy::own_rows},
    {"receive_match", ShownBy::own_rows},
    {"nic_atomic", ShownBy::own_rows},
    {"nic_request", ShownBy::own_rows},
    {"nic_receive", ShownBy::own_rows},
    {"copy_bandwidth", ShownBy::own_rows},
    {"nvlink_bandwidth", ShownBy::own_rows},
    {"connect", ShownBy::own_rows},
    {"cold_miss", ShownBy::own_rows},
};

// Between two hosts on one switch, a benchmark pays each of a pair equally often. A chain of posts or a
// longer route does not.
constexpr std::pair<std::string_view, std::string_view> summed_costs[] = {{"post", "doorbell"},
                                                                          {"hop_latency", "nic_latency"}};

model::Origin origin_of(const model::Profile& profile, std::string_view cost) {
  return profile.origin_of(origin_key(cost_named(cost)));
}

bool is_undetermined(const model::Profile& profile, std::string_view cost) {
  return origin_of(profile, cost).basis == model::Basis::undetermined;
}

bool shows(const std::string& benchmark, const model::FittedRow& row, ShownBy kind) {
  constexpr ByteCount small = 512;
  constexpr ByteCount fills_the_link = 32 << 10;
  const Benchmark* known = find_benchmark(benchmark.substr(0, benchmark.find(',')));
  const bool is_atomic =
      known != nullptr && known->scenario.starts_with("atomic-");  // The NIC sets its rate.
  const bool is_latency = row.metric == name_of(Metric::latency);
  switch (kind) {
    case ShownBy::small_stream: return row.size <= small && !is_latency && !is_atomic;
    case ShownBy::small_latency:
      return row.size < fills_the_link && is_latency && !(known != nullptr && is_collective(known->scenario));
    case ShownBy::round_trip: return is_latency && (known == nullptr || known->scenario == "read-lat");
    case ShownBy::small_message: return row.size <= small;
    case ShownBy::large_message: return row.size >= fills_the_link;
    case ShownBy::own_rows: return true;
  }
  return false;
}

bool has_rows(const model::Profile& profile, ShownBy kind) {
  return std::ranges::any_of(profile.calibration, [&](const model::CalibrationInput& input) {
    return std::ranges::any_of(
        input.rows, [&](const model::FittedRow& row) { return shows(input.benchmark, row, kind); });
  });
}

// A cost that no benchmark of the fit used is still `assumed`.
bool is_open(const model::Profile& profile, std::string_view cost, ShownBy kind) {
  const model::Origin origin = origin_of(profile, cost);
  if (origin.basis == model::Basis::assumed) return !profile.calibration.empty() && kind == ShownBy::own_rows;
  if (origin.basis != model::Basis::undetermined) return false;
  return origin.source == no_row_depends || !has_rows(profile, kind);
}

// One-way latency shows only the sum of the time in the hosts and on the wire. A READ crosses the wire twice.
void move_wire_time_to_host(const model::Profile& profile, model::Costs& costs) {
  constexpr double moved = 0.75;
  if (!has_rows(profile, ShownBy::small_latency) || has_rows(profile, ShownBy::round_trip)) return;
  for (const std::string_view name : {"hop_latency", "nic_latency"}) {
    if (!is_undetermined(profile, name) || !is_undetermined(profile, "doorbell_latency")) continue;
    double& time = costs.*cost_named(name).member;
    costs.doorbell_latency += 2 * moved * time;  // A message pays it on each side of the switch.
    time -= moved * time;
  }
}

}  // namespace

// Costs shrink and never grow, so that a part which had room to spare does not become the bottleneck.
std::optional<model::Costs> other_fitting_costs(const model::Profile& profile) {
  model::Costs costs = profile.costs;
  for (const auto& [name, kind] : fittable_costs) {
    const model::CostInfo& cost = cost_named(name);
    if (is_open(profile, name, kind)) set_time_like(costs, cost, time_like(costs, cost) / 2);
  }
  move_wire_time_to_host(profile, costs);
  for (const auto& [giver, taker] : summed_costs) {
    if (!is_undetermined(profile, giver) || !is_undetermined(profile, taker)) continue;
    costs.*cost_named(giver).member /= 2;
    costs.*cost_named(taker).member += costs.*cost_named(giver).member;
  }
  return costs == profile.costs ? std::nullopt : std::optional(costs);
}

// The same 10% that `calibrate` allows for a determined value.
bool is_in_doubt(double figure, double with_other_costs) {
  return std::abs(figure - with_other_costs) > 0.1 * std::max(figure, with_other_costs);
}

bool has_undetermined_rate(const model::Profile& profile, std::string_view kind) {
  if (kind == "pcie") return is_undetermined(profile, "pcie_bandwidth");
  if (kind == "memory") return is_undetermined(profile, "memory_bandwidth");
  return (kind.ends_with("-link") || kind == "incast") && is_undetermined(profile, "link_bandwidth");
}

}  // namespace verbcheck::analysis
