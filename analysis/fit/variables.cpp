#include "analysis/fit/variables.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/collective.hpp"
#include "transport/work.hpp"

namespace verbcheck::analysis {
namespace {

// What some sample does. A user's own scenario may do anything.
struct Traffic {
  bool receives = false;
  bool reads = false;
  bool atomics = false;
  bool streams = false;
  bool copies = false;
  bool nvlink = false;
  bool library = false;
  bool cold_start = false;
  bool several_threads = false;
  bool large_messages = false;
};

std::int64_t parameter_or(const Sample& sample, Setting setting, std::int64_t fallback) {
  const auto found = sample.row->parameters.find(std::string(name_of(setting)));
  return found == sample.row->parameters.end() ? fallback : found->second;
}

Traffic traffic_of(std::span<const Sample> samples) {
  constexpr ByteCount fills_the_link = 32 << 10;
  constexpr std::int64_t warm = 3;
  Traffic traffic;
  for (const Sample& sample : samples) {
    const std::string& scenario = sample.sweep->scenario;
    if (is_library_collective(*sample.sweep)) {
      const Parameters& parameters = sample.row->parameters;
      traffic.copies |= parameters.at("on_gpus") == 0;
      traffic.nvlink |= parameters.at("on_gpus") != 0 && parameters.at("ranks") > parameters.at("nodes");
      traffic.library = true;
      traffic.large_messages |= sample.row->size >= fills_the_link;
      continue;
    }
    const bool any = !is_benchmark_scenario(scenario);
    const bool copies = any || scenario.starts_with("osu-") || scenario.starts_with("ucx-");
    traffic.copies |= copies;
    traffic.library |= uses_library(*sample.sweep);
    traffic.receives |= copies || scenario.starts_with("send-");
    traffic.atomics |= any || scenario.starts_with("atomic-");
    traffic.reads |= any || scenario.starts_with("read-") ||
                     parameter_or(sample, Setting::operation, 0) == static_cast<std::int64_t>(Opcode::read);
    traffic.streams |= sample.sweep->metric == Metric::bandwidth;
    traffic.cold_start |= scenario == "ucx-lat" && parameter_or(sample, Setting::warmup, warm) < warm;
    traffic.several_threads |= parameter_or(sample, Setting::pairs, 1) > 1;
    traffic.large_messages |= sample.row->size >= fills_the_link;
  }
  return traffic;
}

// How many times slower than the profile small messages are, if that is another class of device altogether,
// such as one in software. Otherwise 1.
double slowness_of(std::span<const Sample> samples, const model::Costs& costs) {
  constexpr ByteCount small = 512;
  constexpr double another_class = 10;
  const double posting = costs.post + costs.doorbell;
  const double crossing =
      posting + costs.doorbell_latency + 2 * (costs.nic_latency + costs.hop_latency) + costs.dma_write;
  std::optional<double> least;
  for (const auto& [sweep, row] : samples) {
    if (row->size > small || posting == 0 || is_collective(sweep->scenario)) continue;
    const double ratio = sweep->metric == Metric::latency
                             ? 1000 * row->value / crossing
                             : 8 * static_cast<double>(row->size) / row->value / posting;
    least = std::min(ratio, least.value_or(ratio));
  }
  return least.value_or(0) > another_class ? least.value_or(1) : 1;
}

class VariableList {
 public:
  VariableList(const model::Profile& base, double slowness) : base_(base), slowness_(slowness) {}

  Variable* add(bool wanted, std::initializer_list<std::string_view> names) {
    Variable variable;
    for (const std::string_view name : names) {
      const model::CostInfo& cost = cost_named(name);
      if (is_known(base_, cost)) continue;
      variable.costs.push_back(&cost);
      variable.shares.push_back(time_like(base_.costs, cost));
    }
    if (!wanted || variable.costs.empty()) return nullptr;
    variable.usual = std::accumulate(variable.shares.begin(), variable.shares.end(), 0.0);
    for (double& share : variable.shares) {
      share = variable.usual > 0 ? share / variable.usual : 1 / static_cast<double>(variable.costs.size());
    }
    variable.scale = variable.usual > 0 ? variable.usual : scale_of(*variable.costs.front());
    if (variable.costs.front()->unit == model::CostUnit::time) {
      variable.usual *= slowness_;
      variable.scale *= slowness_;
    }
    variable.guess = variable.usual > 0 ? variable.usual : variable.scale / 4;
    return &variables_.emplace_back(std::move(variable));
  }

  std::vector<Variable> finish() { return std::move(variables_); }

 private:
  const model::Profile& base_;
  double slowness_;
  std::vector<Variable> variables_;
};

}  // namespace

bool is_known(const model::Profile& profile, const model::CostInfo& cost) {
  const model::Basis basis = profile.origin_of(origin_key(cost)).basis;
  return basis == model::Basis::documented || basis == model::Basis::probed;
}

double scale_of(const model::CostInfo& cost) {
  constexpr double nanoseconds = 100;
  constexpr double gigabits = 100;
  if (cost.unit == model::CostUnit::bandwidth) return 1 / gigabits;
  return cost.unit == model::CostUnit::time ? nanoseconds : 1;
}

double highest_bandwidth(std::span<const Sample> samples) {
  double highest = 0;
  for (const Sample& sample : samples) {
    if (is_library_collective(*sample.sweep)) {
      const double bytes = bytes_from_each_nic(*sample.sweep, *sample.row);
      highest = std::max(highest, in_common_unit(bytes / sample.row->value, Unit::megabytes));
    }
    if (!is_benchmark_scenario(sample.sweep->scenario)) continue;  // It may use many links.
    const double ways = parameter_or(sample, Setting::bidirectional, 0) != 0 ? 2 : 1;
    const double gigabits =
        sample.sweep->metric == Metric::bandwidth
            ? sample.row->value / ways
            : in_common_unit(static_cast<double>(sample.row->size) / sample.row->value, Unit::megabytes);
    highest = std::max(highest, gigabits);
  }
  return highest;
}

std::vector<Variable> variables_for(std::span<const Sample> samples, const model::Profile& base) {
  const Traffic traffic = traffic_of(samples);
  VariableList list(base, traffic.cold_start ? 1 : slowness_of(samples, base.costs));
  // Only a receiver shows what polling costs. Without one, all of a thread's work goes with its speed.
  list.add(traffic.receives, {"post", "doorbell"});
  list.add(traffic.receives, {"poll", "empty_poll", "post_receive"});
  list.add(!traffic.receives, {"post", "doorbell", "poll", "empty_poll", "post_receive"});
  list.add(true, {"inline_bandwidth"});
  list.add(true, {"doorbell_latency", "dma_write", "completion_write"});
  list.add(true, {"dma_read"});
  list.add(true, {"hop_latency", "nic_latency", "acknowledge"});
  list.add(true, {"buffering_bandwidth"});
  list.add(traffic.streams, {"message_gap"});
  list.add(traffic.receives, {"receive_match"});
  list.add(traffic.reads, {"read_latency"});
  list.add(traffic.reads && traffic.streams, {"read_gap"});
  list.add(traffic.atomics, {"nic_atomic"});
  list.add(traffic.several_threads, {"nic_request", "nic_receive"});
  list.add(traffic.copies, {"copy_bandwidth"});
  list.add(traffic.nvlink, {"nvlink_bandwidth"});
  list.add(traffic.library, {"rendezvous"});
  list.add(traffic.cold_start, {"connect"});
  list.add(traffic.cold_start, {"cold_miss"});

  // Only the slower of the link and PCIe shows. It is taken for the link, unless the link's rate is known.
  const bool link_is_known = is_known(base, cost_named("link_bandwidth"));
  Variable* ceiling = list.add(true, {link_is_known ? "pcie_bandwidth" : "link_bandwidth"});
  if (const double seen = highest_bandwidth(samples); ceiling && seen > 0) {
    ceiling->guess = traffic.large_messages ? 1 / seen : std::min(ceiling->guess, 1 / seen);
    ceiling->usual = ceiling->scale = ceiling->guess;  // Link rates vary too much for a prior.
  }
  return list.finish();
}

model::Costs with_settings(model::Costs costs, std::span<const Variable> variables, const Vector& settings) {
  for (std::size_t k = 0; k < variables.size(); ++k) {
    for (std::size_t i = 0; i < variables[k].costs.size(); ++i) {
      set_time_like(costs, *variables[k].costs[i], variables[k].shares[i] * settings[k]);
    }
  }
  return costs;
}

}  // namespace verbcheck::analysis
