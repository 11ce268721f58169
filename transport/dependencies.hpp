// Which loads a thread's values come from, by the syntax of its code. A weakly ordered CPU keeps an access
// behind the loads that it depends on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace verbcheck {

// A place in the order in which stores become visible. 0 is before all of them.
using Moment = std::uint64_t;

// The moments by which the loads behind a value had been made.
struct Dependency {
  Moment computed = 0;  // The loads that it is computed from.
  Moment selected = 0;  // Also those of a condition that selected it, which order only later stores.

  static Dependency on_load(Moment made) { return {made, made}; }
  Dependency as_condition() const { return {0, selected}; }

  Dependency operator|(Dependency other) const {
    return {std::max(computed, other.computed), std::max(selected, other.selected)};
  }
  Dependency& operator|=(Dependency other) { return *this = *this | other; }
  bool operator==(const Dependency&) const = default;
};

struct Dependencies {
  std::vector<Dependency> values;  // By ThreadState::values. Those beyond its end have none.
  Moment control = 0;              // The loads that the conditions of all branches so far depend on.

  bool operator==(const Dependencies&) const = default;
};

// Of the operation at which a thread is poised.
struct OperandDependencies {
  Dependency source;  // Where it loads.
  Dependency target;  // Where it stores.
  Dependency data;    // What it stores; for a post, all of its arguments.
};

}  // namespace verbcheck
