// One execution of a Program in simulated time.
#pragma once

#include <chrono>

#include "model/fabric/hosts.hpp"
#include "model/fabric/simulation.hpp"

namespace verbcheck::model::fabric {

// Looks at the wall clock.
class Watchdog {
 public:
  explicit Watchdog(const SimulationOptions& options) : options_(options) {}

  std::optional<std::string> reason_to_stop(SimulationProgress progress);

 private:
  const SimulationOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Nanoseconds next_report_{};
};

// With the program, the device and the costs, it fixes a run.
struct Variant {
  std::uint64_t seed = 0;
  bool has_faults = false;
  bool has_disorder = false;
  std::uint64_t fault_chances = 0;  // Of the run that has neither.
};

// The faults that a timed run of the layout has.
ChoiceKinds timed_faults(const Layout& layout);

// All that a run leaves behind.
struct Played {
  Variant variant;
  RunResult result;                                       // Without measures.
  std::vector<std::map<ThreadId, MeasureTally>> tallies;  // By measure.
  Usage usage;
  Timeline timeline;
  std::vector<InjectedFault> faults;
  std::uint64_t fault_chances = 0;
  std::uint64_t moves = 0;
  bool has_drawn = false;  // Another seed would give another run, even with no faults and no disorder.
};

class Run final : AlarmHandler {
 public:
  // Throws the Violation of a bad set-up. `schedule` gets the moves, unless it is null.
  Run(const Program& program, const DeviceTraits& device, const Costs& costs, const Variant& variant,
      bool keeps_timeline, Schedule* schedule);

  // `runs` is for reports of progress.
  Played play(Watchdog& watchdog, std::uint64_t runs);

 private:
  void on_alarm(const Alarm& alarm) override;
  void conclude(Watchdog& watchdog, std::uint64_t runs, RunResult& result);
  std::optional<std::string> ring_alarms(Watchdog& watchdog, std::uint64_t runs);
  void require_rest() const;
  std::vector<std::map<ThreadId, MeasureTally>> tallies() const;
  Usage usage() const;

  Variant variant_;
  Timeline timeline_;
  Chooser chooser_;
  ProgramWorld world_;
  Nics nics_;
  Hosts hosts_;
};

}  // namespace verbcheck::model::fabric
