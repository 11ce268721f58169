#pragma once

#include "harness/scenario.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::cli {

// A parameter named device_KEY takes the value of the profile's guarantee, feature, limit or habit KEY, if
// that is a number or a truth value. Returns the settings that this calls for: none for a parameter that is
// among `given`, or has that value already.
harness::Settings device_settings(const harness::Scenario& scenario, const harness::Settings& given,
                                  const model::Profile& profile);

}  // namespace verbcheck::cli
