// Finds the few decisions that a failure needs, by delta debugging.
#pragma once

#include <functional>

#include "model/fabric/chooser.hpp"

namespace verbcheck::model {

struct ShrunkDecisions {
  std::vector<Decision> decisions;  // In their first order. They fail, if those that were given do.
  std::size_t runs = 0;
  bool is_minimal = false;  // Without any one of them the run passes. False if the runs were used up first.
};

// `still_fails` runs with just the decisions that it gets, and is called at most `most_runs` times. The first
// run has none. If k of n are needed, it takes about 2 k log2(n) runs.
ShrunkDecisions shrink_decisions(std::vector<Decision> decisions,
                                 const std::function<bool(const std::vector<Decision>&)>& still_fails,
                                 std::size_t most_runs);

}  // namespace verbcheck::model
