#pragma once

#include "model/check/search.hpp"
#include "model/host/execution.hpp"

namespace verbcheck::model {

// The same kind of violation at the same step, with the moves that have no part in it left out, and with no
// event later than it has to be. The effort is bounded, and does not depend on the clock.
Counterexample shrink(const Execution& start, Counterexample found);

}  // namespace verbcheck::model
