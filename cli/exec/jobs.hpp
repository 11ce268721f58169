// Tries seeds in processes of their own, each the supervisor of one run at a time.
//
// The calling process only watches them. Each kills what it has started if the other dies, so no process of
// the command outlives both.
#pragma once

#include <functional>

#include "exec/supervisor/trial.hpp"

namespace verbcheck::cli {

// The totals of all seeds that were run.
struct Tally {
  std::uint64_t runs = 0;
  std::uint64_t requests = 0;
  std::uint64_t contexts = 0;
  bool tested_nothing = false;  // In some run, no process used the library.
  // Of the runs before the last, each kind once.
  std::vector<exec::Finding> notes;
  std::vector<std::string> escapes;
};

struct LastRun {
  exec::Trial trial;
  exec::Conditions conditions;
  exec::TrialResult result;
  Nanoseconds real_time{};
};

struct Cores {
  unsigned count = 1;
  // Otherwise one run goes on at a time, and another core loads the program for the next.
  bool run_side_by_side = false;
};

// Seeds follow that of `first`. Their outputs come in their order, and end with the first that fails.
// `conclude` runs in one of the jobs, when all others have stopped, and may run more trials. Returns its exit
// status.
int run_seeds(const exec::Trial& first, const exec::Conditions& conditions, std::uint64_t count, Cores cores,
              const std::function<int(Tally, LastRun)>& conclude);

}  // namespace verbcheck::cli
