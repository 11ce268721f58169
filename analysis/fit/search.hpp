// Finds the costs that best explain the samples.
#pragma once

#include "analysis/fit/knobs.hpp"

namespace verbcheck::analysis {

// `start`, with the knobs turned. If `fits_eager_limit`, that is chosen as well, from among the samples'
// sizes.
model::Costs best_costs(std::span<const Sample> samples, std::span<const Knob> knobs,
                        const model::Costs& start, bool fits_eager_limit, const Rig& rig);

}  // namespace verbcheck::analysis
