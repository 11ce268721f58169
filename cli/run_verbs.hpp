// The options that pick a real device, for `run`, `test` and `probe`.
#pragma once

#include "cli/command.hpp"
#include "model/profiles/profile.hpp"
#include "real/probe.hpp"

namespace verbcheck::cli {

Options device_options();
real::DeviceChoice chosen_devices(const Arguments& arguments);

// The shipped profile of the device that was probed, if there is one. It knows what cannot be asked.
std::optional<model::Profile> shipped_profile_of(const real::Probe& probe);

}  // namespace verbcheck::cli
