// Finds the costs that best explain the samples.
#pragma once

#include "analysis/fit/variables.hpp"

namespace verbcheck::analysis {

// `start`, with the variables at their best settings. If `fits_eager_limit`, that is chosen as well, from
// among the samples' sizes.
model::Costs best_costs(std::span<const Sample> samples, std::span<const Variable> variables,
                        const model::Costs& start, bool fits_eager_limit, const Simulator& simulator);

}  // namespace verbcheck::analysis
