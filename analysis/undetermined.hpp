// Tells which simulated figures rest on costs that a calibration left undetermined.
//
// Benchmarks show most costs only in sums, so most costs of any calibrated profile are undetermined. A figure
// is in doubt only if it changes under other costs that would have fitted the same rows.
#pragma once

#include <optional>

#include "model/profiles/profile.hpp"

namespace verbcheck::analysis {

// Costs that no fitted row shows are halved, and sums that the rows show are split another way. Nothing if
// the profile leaves no cost undetermined.
std::optional<model::Costs> other_fitting_costs(const model::Profile& profile);

// Whether a figure under the profile's costs and the same under those others are too far apart.
bool is_in_doubt(double figure, double with_other_costs);

// For the kind of a bottleneck, such as "pcie": whether the fit left that part's rate undetermined.
bool has_undetermined_rate(const model::Profile& profile, std::string_view kind);

inline constexpr std::string_view undetermined_bottleneck = "undetermined";

}  // namespace verbcheck::analysis
