// From a run that fails to the few decisions that it needs, and the guarantees that would rule it out.
#pragma once

#include "exec/supervisor/trial.hpp"

namespace verbcheck::exec {

struct Investigation {
  // With the script of the run that is reported.
  Trial trial;
  TrialResult result;
  bool is_shrunk = false;   // Otherwise the failure did not come back, and `result` is the first run's.
  bool is_minimal = false;  // It goes with any one of its causes.
  Guarantees guarantees;
};

// Runs the command again, often, with its output thrown away. An interrupt ends the search early.
Investigation investigate(const Trial& trial, const Conditions& conditions, TrialResult failed,
                          Nanoseconds real_time);

}  // namespace verbcheck::exec
