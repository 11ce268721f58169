// Times a program: one of the executions that a search explores, picked by when things would happen.
//
// Not modelled: single packets, and the time that congestion control needs to react; the bandwidth that
// acknowledgements, READ requests and repeats take.
#pragma once

#include <atomic>
#include <functional>

#include "model/fabric/timeline.hpp"
#include "model/fabric/usage.hpp"
#include "model/host/move.hpp"
#include "model/profiles/costs.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::model {

struct SimulationProgress {
  Nanoseconds elapsed{};
  Nanoseconds simulated{};     // In this run.
  std::uint64_t requests = 0;  // In this run.
  std::uint64_t runs = 0;      // Those that have ended.
};

struct SimulationOptions {
  // For `choose`, jitter and faults. Each repeat takes the next. Every seed but 0 is played a second time
  // with some stages of requests delayed. The verdict is that of the second run, and the times are those of
  // the first.
  std::uint64_t seed = 0;
  std::uint64_t repeat = 1;
  bool varies_order = true;    // Otherwise there is no second run, for a caller who wants only times.
  bool keep_schedule = false;  // Even where there is no violation.
  bool keep_timeline = false;

  std::optional<Nanoseconds> time_limit;  // On the wall clock, for all repeats.
  const std::atomic<bool>* interrupted = nullptr;
  std::function<void(const SimulationProgress&)> on_progress;  // A few times a second.
};

// `result` and the usage's recovery cover all seeds. The rest describes the last seed.
struct Simulation {
  RunResult result;
  std::uint64_t seed = 0;
  bool was_reordered = false;  // Whether the verdict comes from a run with delayed stages.
  Usage usage;
  // If it was asked for, or a violation ended a run that is short enough to report.
  std::optional<Schedule> schedule;
  Timeline timeline;
};

// SimGrid has one engine for each process, so calls from several threads may take turns. Bad input that turns
// up is thrown on as Program::next threw it, and a bad platform file as a files::InputError.
Simulation simulate(const Program& program, const DeviceTraits& device, const Costs& costs,
                    const SimulationOptions& options = {});

}  // namespace verbcheck::model
