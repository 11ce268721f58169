// One execution of a Program in simulated time.
#pragma once

#include <chrono>

#include "model/fabric/hosts.hpp"
#include "model/fabric/simulation.hpp"

namespace verbcheck::model::fabric {

// Reports progress, and stops a run at its time limit or on an interrupt.
class Watchdog {
 public:
  explicit Watchdog(const SimulationOptions& options) : options_(options) {}

  std::optional<std::string> reason_to_stop(SimulationProgress progress);

 private:
  const SimulationOptions& options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Nanoseconds next_report_{};
};

// Together with the program, the device and the costs, this determines a run.
struct RunSpec {
  std::uint64_t seed = 0;
  bool has_faults = false;
  bool is_reordered = false;
  std::uint64_t fault_chances = 0;  // As counted in the run without faults or reordering.
};

// The faults that a timed run of the layout has.
ChoiceKinds timed_faults(const Layout& layout);

// The results of one run.
struct RunRecord {
  RunSpec spec;
  RunResult result;                                       // Without measures.
  std::vector<std::map<ThreadId, MeasureTally>> tallies;  // By measure.
  Usage usage;
  Timeline timeline;
  std::vector<InjectedFault> faults;
  std::uint64_t fault_chances = 0;
  std::uint64_t moves = 0;
  bool has_drawn = false;  // Another seed would give another run, even with no faults and no reordering.
};

class Run final : AlarmHandler {
 public:
  // Throws the Violation of a bad set-up. `schedule` gets the moves, unless it is null.
  Run(const Program& program, const DeviceTraits& device, const Costs& costs, const RunSpec& spec,
      bool keeps_timeline, Schedule* schedule);

  // `runs` is for reports of progress.
  RunRecord play(Watchdog& watchdog, std::uint64_t runs);

 private:
  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;
  void conclude(Watchdog& watchdog, std::uint64_t runs, RunResult& result);
  std::optional<std::string> ring_alarms(Watchdog& watchdog, std::uint64_t runs);
  void require_rest() const;
  std::vector<std::map<ThreadId, MeasureTally>> tallies() const;
  Usage usage() const;

  RunSpec spec_;
  Timeline timeline_;
  Chooser chooser_;
  ProgramWorld world_;
  Nics nics_;
  Hosts hosts_;
};

}  // namespace verbcheck::model::fabric
