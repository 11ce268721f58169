#pragma once

#include "analysis/judgement.hpp"

namespace verbcheck::analysis {

// An SVG of three panels over one logarithmic axis of sizes: the values, the errors and the bottlenecks. The
// page's style sheet gives it its colours.
std::string plot_of(const ComparedSweep& sweep, std::optional<Gate> gate);

}  // namespace verbcheck::analysis
