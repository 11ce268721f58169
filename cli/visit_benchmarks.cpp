#include "cli/visit_benchmarks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/prediction.hpp"
#include "cli/built_in.hpp"
#include "cli/interrupt.hpp"
#include "cli/run.hpp"

namespace verbcheck::cli {
namespace {

struct SizeRange {
  const char* scenario;
  std::int64_t smallest;
  std::int64_t largest;
};

// put-lat times a WRITE by its completion. write-lat would wait for the last byte, which not every device
// stores last.
constexpr SizeRange size_ranges[] = {
    {"put-lat", 8, 32 << 10},  {"write-bw", 16, 1 << 20}, {"read-lat", 8, 32 << 10}, {"read-bw", 16, 1 << 20},
    {"send-lat", 8, 32 << 10}, {"send-bw", 16, 1 << 20},  {"atomic-lat", 8, 8},      {"atomic-bw", 8, 8}};

constexpr std::int64_t least_iterations = 8;
constexpr std::int64_t most_round_trips = 1000;  // As in perftest.
constexpr std::int64_t most_bytes_of_a_run = 128 << 20;
constexpr std::chrono::milliseconds time_for_a_run{200};

// The scenario's own defaults, reduced to what the profile allows.
harness::Settings settings_within_limits(const Subject& subject, const std::string& scenario) {
  analysis::Parameters usual;
  for (const harness::Parameter& parameter : subject.scenario.params) {
    if (named<analysis::Setting>(parameter.name)) usual[parameter.name] = parameter.value;
  }
  harness::Settings settings;
  for (const auto& [name, value] :
       analysis::within_limits({.scenario = scenario}, usual, subject.profile.device)) {
    if (value != usual.at(name)) settings.push_back({name, std::to_string(value)});
  }
  return settings;
}

// Every second size is kept out of the fit. There is an odd number of them, so that both ends are fitted.
std::vector<std::int64_t> sizes_in(const SizeRange& range, const BenchmarkLimits& limits) {
  const bool sends = std::string_view(range.scenario).starts_with("send-");
  const std::int64_t largest =
      std::min({range.largest, limits.message_size, sends ? limits.send_size : range.largest});
  std::vector<std::int64_t> sizes{range.smallest};
  while (2 * sizes.back() <= largest) sizes.push_back(2 * sizes.back());
  if (sizes.size() % 2 == 0) sizes.erase(sizes.begin());
  return sizes;
}

// A NIC and Soft-RoCE differ a thousandfold in speed, so each run's length follows from the time of the run
// before. All ranks are told the same time, and so choose alike.
void run_sizes(const Arguments& arguments, const SizeRange& range, const BenchmarkLimits& limits,
               const BenchmarkReports& reports) {
  const std::string scenario = range.scenario;
  const std::vector<files::TextFile> sources = built_in_scenario("benchmarks/" + scenario + ".yaml");
  const harness::Settings limited = settings_within_limits(load_subject(arguments, sources, {}), scenario);
  const std::int64_t most_iterations =
      scenario.ends_with("-lat") ? std::min(limits.iterations, most_round_trips) : limits.iterations;

  Nanoseconds time_of_one{};
  const auto run_once = [&](std::int64_t size, std::int64_t iterations, bool counts) {
    harness::Settings settings = limited;
    settings.insert(settings.end(),
                    {{"size", std::to_string(size)}, {"iterations", std::to_string(iterations)}});
    const Subject subject = load_subject(arguments, sources, settings);
    const RunRequest request = run_request(arguments, subject);
    const BackendRun run = execute(request);
    time_of_one = std::max(run.result.time / static_cast<double>(iterations), Nanoseconds(1));
    if (run.result.violation && run.result.violation->kind == ViolationKind::invalid_request) {
      // The profile lacks it, so it never reached the device.
      reports.stopped(scenario, Shortfall::refusal, run.result.violation->what());
    } else if (run.result.violation) {
      reports.stopped(scenario, Shortfall::violation,
                      fmt::format("{} at {} bytes: {}", name_of(run.result.violation->kind), size,
                                  run.result.violation->what()));
    } else if (run.result.cut_off) {
      reports.stopped(scenario, Shortfall::cut_off, fmt::format("at {} bytes {}", size, *run.result.cut_off));
    } else if (counts) {
      reports.ran(run_json(request, run));
    }
    return !run.result.violation && !run.result.cut_off && !interrupt_flag();
  };
  if (!run_once(range.smallest, std::min<std::int64_t>(most_iterations, 100), false)) return;
  for (const std::int64_t size : sizes_in(range, limits)) {
    const auto in_time = static_cast<std::int64_t>(time_for_a_run / time_of_one);
    const std::int64_t wanted = std::max(std::min(in_time, most_bytes_of_a_run / size), least_iterations);
    if (!run_once(size, std::min(wanted, most_iterations), true)) return;
  }
}

}  // namespace

void run_benchmarks(const Arguments& arguments, const BenchmarkLimits& limits,
                    const BenchmarkReports& reports) {
  for (const SizeRange& range : size_ranges) {
    if (interrupt_flag()) return;
    try {
      run_sizes(arguments, range, limits, reports);
    } catch (const files::InputError& refusal) {
      if (refusal.place.file.starts_with("--")) throw;
      reports.stopped(range.scenario, Shortfall::refusal, refusal.cause);
    }
  }
}

}  // namespace verbcheck::cli
