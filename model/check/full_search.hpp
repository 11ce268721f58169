#pragma once

#include "verbcheck/model/check/referee.hpp"

namespace verbcheck::model {

// Explores every state that can follow `start`, depth first, until the referee ends it. Adds to `coverage`.
Progress search_fully(const Execution& start, const SearchOptions& options, Referee& referee,
                      Coverage& coverage);

// Runs `work(0)` on this thread and the other jobs on threads of their own. What they throw goes to the
// referee.
void run_jobs(unsigned count, Referee& referee, const std::function<void(unsigned)>& work);

}  // namespace verbcheck::model
