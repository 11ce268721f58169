#pragma once

#include "harness/scenario.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::cli {

// A parameter named device_KEY takes the value of the profile's guarantee, feature, limit or habit KEY, if
// that is a number or a truth value, and one named device_cost_KEY takes that of a cost. Returns the settings
// that this calls for: none for a parameter that is among `given`, or has that value already.
harness::Settings device_settings(const harness::Scenario& scenario, const harness::Settings& given,
                                  const model::Profile& profile);

// The settings that move the parameters which have taken costs from `before` on to those of `after`.
harness::Settings cost_settings(const harness::Scenario& scenario, const model::Costs& before,
                                const model::Costs& after);

}  // namespace verbcheck::cli
