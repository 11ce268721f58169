#include "analysis/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/collective.hpp"
#include "analysis/results.hpp"

namespace verbcheck::analysis {
namespace {

constexpr std::int64_t ping_pong_passes = 3;
constexpr std::int64_t settling_requests = 48;
constexpr std::int64_t most_warm_ups = 6;
constexpr std::int64_t enough_in_flight = 512;
constexpr std::int64_t enough_qps = 4;

std::int64_t value_or(const Parameters& parameters, Setting setting, std::int64_t fallback) {
  const auto found = parameters.find(std::string(name_of(setting)));
  return found == parameters.end() || found->second <= 0 ? fallback : found->second;
}

void cap(Parameters& parameters, Setting setting, std::int64_t most) {
  const auto found = parameters.find(std::string(name_of(setting)));
  if (found != parameters.end()) found->second = std::min(found->second, most);
}

std::int64_t round_up(std::int64_t value, std::int64_t unit) { return (value + unit - 1) / unit * unit; }

struct CostedJob {
  Job job;
  model::Costs costs;
};

// From `start` iterations on, each further `period` takes the same time.
struct SteadyState {
  std::int64_t start = 0;
  std::int64_t period = 0;
};

// How many requests of a queue pair the NIC keeps in flight, where that is fewer than its depth; or else 0.
std::int64_t read_window(const CostedJob& costed) {
  const Job& job = costed.job;
  if (!job.scenario.starts_with("read-") && !job.scenario.starts_with("atomic-")) return 0;
  return value_or(job.parameters, Setting::max_reads, std::llround(costed.costs.outstanding_reads));
}

SteadyState steady_state_of(const CostedJob& costed, Metric metric) {
  const Parameters& parameters = costed.job.parameters;
  if (metric == Metric::latency) return {ping_pong_passes, ping_pong_passes};
  if (const std::int64_t window = value_or(parameters, Setting::window, 0)) {
    // Where each window ends before the next begins, all take alike.
    if (costed.job.scenario != "ucx-bw") return {0, window};
    return {round_up(settling_requests, window), round_up(2 * settling_requests, window)};
  }
  const std::int64_t batch =
      std::lcm(value_or(parameters, Setting::cq_mod, 1), value_or(parameters, Setting::post_list, 1));
  const std::int64_t window = std::max(batch, value_or(parameters, Setting::depth, 1) / batch * batch);
  // READs leave in rounds of their own. Where those seldom end with a batch, many rounds even that out.
  const std::int64_t reads = std::max<std::int64_t>(read_window(costed), 1);
  const std::int64_t round = std::min(std::lcm(batch, reads), round_up(64 * reads, batch));
  return {round_up(settling_requests, window), round_up(round_up(2 * settling_requests, window), round)};
}

// Beyond the requests in flight that fill the path, deeper queues and more of them change nothing but the
// share that the NIC's cache can hold.
CostedJob thinned(CostedJob costed) {
  Parameters& parameters = costed.job.parameters;
  const std::int64_t batch =
      std::max(value_or(parameters, Setting::cq_mod, 1), value_or(parameters, Setting::post_list, 1));
  cap(parameters, Setting::depth, std::max(enough_in_flight, 2 * batch));
  const std::int64_t depth = value_or(parameters, Setting::depth, 1);
  const std::int64_t in_flight = read_window(costed) > 0 ? std::min(depth, read_window(costed)) : depth;
  const std::int64_t qps = value_or(parameters, Setting::qps, 1);
  const std::int64_t kept = std::min(qps, std::max(enough_qps, enough_in_flight / in_flight));
  cap(parameters, Setting::qps, kept);
  double& cache = costed.costs.qp_cache;
  if (cache > 0 && kept < qps) {
    const double share = cache / static_cast<double>(qps);
    cache = share >= 1 ? 0 : std::max(std::floor(share * static_cast<double>(kept)), 1.0);
  }
  return costed;
}

class Predictor {
 public:
  Predictor(const Sweep& sweep, const DeviceTraits& device, const Simulate& simulate)
      : sweep_(sweep), device_(device), simulate_(simulate) {}

  Prediction whole(const CostedJob& costed) const {
    const Timing timing = simulate_(costed.job, device_, costed.costs);
    return {value_in(timing.measure), timing.bottleneck};
  }

  Prediction shortened(CostedJob costed) const {
    cap(costed.job.parameters, Setting::warmup, most_warm_ups);
    const CostedJob thin = thinned(costed);
    Timing timing = extended(thin);
    if (timing.is_window_bound && thin.job.parameters != costed.job.parameters) timing = extended(costed);
    return {value_in(timing.measure), timing.bottleneck};
  }

 private:
  double value_in(const Measure& measure) const {
    if (sweep_.metric != Metric::latency || sweep_.is_median) return value_of(measure, sweep_.metric);
    return in_common_unit(measure.latency_mean.count(), Unit::ns);
  }

  Timing run(CostedJob costed, std::int64_t iterations) const {
    cap(costed.job.parameters, Setting::iterations, iterations);
    return simulate_(costed.job, device_, costed.costs);
  }

  // Two short runs tell what the start costs and what each period adds, and so what the long run would take.
  Timing extended(const CostedJob& costed) const {
    const auto [start, period] = steady_state_of(costed, sweep_.metric);
    const std::int64_t wanted = value_or(costed.job.parameters, Setting::iterations, 1);
    Timing timing = run(costed, start + period);
    if (wanted <= start + period || (sweep_.metric == Metric::latency && sweep_.is_median)) return timing;

    const Measure first = start > 0 ? run(costed, start).measure : Measure{};
    Measure& second = timing.measure;
    const double periods = static_cast<double>(wanted - start) / static_cast<double>(period);
    const double share = static_cast<double>(start + period) / static_cast<double>(wanted);
    const Nanoseconds time = (first.time + (second.time - first.time) * periods) * share;
    second.latency_mean *= time / second.time;
    second.time = time;
    return timing;
  }

  const Sweep& sweep_;
  const DeviceTraits& device_;
  const Simulate& simulate_;
};

CostedJob costed_job_of(const Sweep& sweep, const Row& row, const DeviceTraits& device,
                        const model::Costs& costs) {
  CostedJob costed{{sweep.scenario, sweep.measure, within_limits(sweep, row.parameters, device)}, costs};
  costed.costs.jitter = 0;
  if (sweep.settings.contains(Setting::mtu))
    costed.costs.mtu = static_cast<double>(sweep.settings.at(Setting::mtu));
  return costed;
}

Prediction fastest_of(const std::vector<Algorithm>& algorithms, CostedJob costed,
                      const Predictor& predictor) {
  std::optional<Prediction> best;
  for (const Algorithm& algorithm : algorithms) {
    costed.job = {algorithm.scenario, "", algorithm.parameters};
    const Prediction prediction = predictor.whole(costed);
    if (!best || prediction.value < best->value) best = prediction;
  }
  return best.value_or(Prediction{});
}

}  // namespace

bool is_benchmark_scenario(std::string_view scenario) {
  return !is_collective(scenario) && std::ranges::count(benchmarks(), scenario, &Benchmark::scenario) != 0;
}

// Our own results record the threshold that they ran with.
bool uses_library(const Sweep& sweep) {
  return sweep.measure.empty() && (sweep.scenario.starts_with("osu-") || sweep.scenario.starts_with("ucx-"));
}

Parameters within_limits(const Sweep& sweep, Parameters parameters, const DeviceTraits& device) {
  if (!is_benchmark_scenario(sweep.scenario)) return parameters;
  const bool writes = sweep.scenario.starts_with("write-") || sweep.scenario == "put-lat";
  cap(parameters, Setting::max_inline,
      writes && !device.features.has(Feature::inline_writes) ? 0 : device.limits.max_inline);
  cap(parameters, Setting::depth, device.limits.max_send_depth);
  cap(parameters, Setting::rx_depth, device.limits.max_recv_depth);
  cap(parameters, Setting::max_reads, device.limits.max_reads);
  const std::int64_t depth = value_or(parameters, Setting::depth, unlimited);
  cap(parameters, Setting::cq_mod, device.features.has(Feature::unsignaled) ? depth : 1);
  return parameters;
}

Prediction predict(const Sweep& sweep, const Row& row, const DeviceTraits& device, const model::Costs& costs,
                   const Simulate& simulate) {
  try {
    const Predictor predictor(sweep, device, simulate);
    const CostedJob costed = costed_job_of(sweep, row, device, costs);
    Prediction prediction = is_library_collective(sweep)
                                ? fastest_of(algorithms_for(sweep, row), costed, predictor)
                            : is_benchmark_scenario(sweep.scenario) ? predictor.shortened(costed)
                                                                    : predictor.whole(costed);
    if (!is_plausible(prediction.value)) {
      throw files::InputError(fmt::format("its {} comes out as {}", name_of(sweep.metric), prediction.value));
    }
    return prediction;
  } catch (const files::InputError& error) {
    throw files::InputError({sweep.source, row.line},
                            fmt::format("{} at {} bytes cannot be simulated on profile {}: {}", sweep.title,
                                        row.size, device.name, error.cause));
  }
}

}  // namespace verbcheck::analysis
