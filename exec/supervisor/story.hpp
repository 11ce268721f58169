#pragma once

#include "exec/supervisor/trial.hpp"
#include "model/check/story.hpp"

namespace verbcheck::exec {

// A run that was explained, as `check` tells an execution: the requests around each cause, and the last ones.
// Its sites are those of the result's findings.
model::Story story_of(const TrialResult& result);

}  // namespace verbcheck::exec
