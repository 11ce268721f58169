#include "model/fabric/simulation.hpp"

#include "model/fabric/platform_file.hpp"
#include "model/fabric/run.hpp"

namespace verbcheck::model {
namespace fabric {
namespace {

// A longer run is reported without its schedule, which would be too long to read and to keep in memory.
constexpr std::uint64_t most_moves_told = 2'000'000;

bool has_ended_well(const RunRecord& run) { return !run.result.violation && !run.result.cut_off; }

// Plays the runs of each seed in turn, and adds them up.
class Series {
 public:
  Series(const Program& program, const DeviceTraits& device, const Costs& costs,
         const SimulationOptions& options)
      : program_(program),
        device_(device),
        costs_(costs),
        options_(options),
        watchdog_(options),
        tallies_(program.layout().measures.size()) {}

  Simulation play() {
    for (std::uint64_t started = 1;; ++started) {
      const RunRecord& timed = play_timed(options_.seed + started - 1);
      add_times(timed);
      RunSpec second_spec = timed.spec;
      second_spec.seed = options_.seed + started - 1;
      second_spec.is_reordered = true;
      std::optional<RunRecord> reordered;
      if (has_ended_well(timed) && options_.varies_order && second_spec.seed != 0)
        reordered = play(second_spec);
      const RunRecord& last = reordered ? *reordered : timed;
      add_end(last);
      if (started == options_.repeat || !has_ended_well(last)) return conclude(timed, last, started);
    }
  }

 private:
  RunRecord play(const RunSpec& spec, Schedule* schedule = nullptr) {
    return Run(program_, device_, costs_, spec, options_.keep_timeline && schedule == nullptr, schedule)
        .play(watchdog_, simulation_.result.runs);
  }

  // The run at the profile's own times. One without faults comes first, to spread them over its length and to
  // show what they cost.
  const RunRecord& play_timed(std::uint64_t seed) {
    if (!plain_ || plain_->has_drawn) plain_ = play({seed});
    const Layout& layout = program_.layout();
    // A fault at a stated time is sure to happen, and so a program may wait for it.
    const bool has_failed = plain_->result.cut_off || (plain_->result.violation && !layout.faults.at);
    if (timed_faults(layout).empty() || has_failed) return *plain_;

    faulty_ = play({.seed = seed, .has_faults = true, .fault_chances = plain_->fault_chances});
    Recovery recovery{seed, faulty_.faults};
    if (has_ended_well(*plain_) && has_ended_well(faulty_)) {
      recovery.time_without_faults = plain_->result.time;
      recovery.cost = faulty_.result.time - plain_->result.time;
    }
    const auto rank = [](const Recovery& any) { return std::pair{!any.faults.empty(), any.cost}; };
    if (!costliest_ || rank(recovery) > rank(*costliest_)) costliest_ = std::move(recovery);
    return faulty_;
  }

  void add_times(const RunRecord& timed) {
    for (std::size_t measure = 0; measure < tallies_.size(); ++measure) {
      for (const auto& [thread, own] : timed.tallies[measure]) {
        MeasureTally& tally = tallies_[measure][thread].emplace_back(own);
        tally.first += total_;
        tally.last += total_;
      }
    }
    total_ += timed.result.time;
  }

  void add_end(const RunRecord& last) {
    RunResult& result = simulation_.result;
    result.violation = last.result.violation;
    result.cut_off = last.result.cut_off;
    result.waiting = last.result.waiting;
    if (!has_ended_well(last)) return;
    result.warnings = last.result.warnings;
    for (const auto& [outcome, count] : last.result.outcome_counts) result.outcome_counts[outcome] += count;
    ++result.runs;
  }

  Simulation conclude(const RunRecord& timed, const RunRecord& last, std::uint64_t started) {
    RunResult& result = simulation_.result;
    const RunRecord& shown = result.violation ? last : timed;
    result.time = total_ / static_cast<double>(started);
    result.requests = shown.result.requests;
    for (std::size_t i = 0; i < tallies_.size(); ++i)
      result.measures.push_back(
          summarize(program_.layout().measures[i], tallies_[i], program_.layout().threads));
    simulation_.seed = options_.seed + started - 1;
    simulation_.was_reordered = last.spec.is_reordered;
    simulation_.usage = shown.usage;
    if (!result.violation) simulation_.usage.recovery = costliest_;
    if (result.violation && !last.faults.empty())
      simulation_.usage.recovery = Recovery{simulation_.seed, last.faults};
    simulation_.timeline = shown.timeline;

    // The same run again, so that the first need not keep its moves.
    if (!result.cut_off && (options_.keep_schedule || (result.violation && last.moves <= most_moves_told))) {
      Schedule schedule;
      if (!play(last.spec, &schedule).result.cut_off) simulation_.schedule = std::move(schedule);
    }
    return std::move(simulation_);
  }

  const Program& program_;
  const DeviceTraits& device_;
  const Costs& costs_;
  const SimulationOptions& options_;
  Watchdog watchdog_;
  Simulation simulation_;
  std::optional<RunRecord> plain_;  // Used again for every seed, unless it depends on the seed.
  RunRecord faulty_;
  std::optional<Recovery> costliest_;
  std::vector<TalliesByThread> tallies_;
  Nanoseconds total_{};
};

}  // namespace
}  // namespace fabric

Simulation simulate(const Program& program, const DeviceTraits& device, const Costs& costs,
                    const SimulationOptions& options) {
  fabric::check_platform_file(program.layout().network, fabric::count_ports(program.layout()));
  try {
    return fabric::Series(program, device, costs, options).play();
  } catch (const Violation& in_set_up) {
    return {.result = {.violation = in_set_up}, .schedule = Schedule{}};
  }
}

}  // namespace verbcheck::model
