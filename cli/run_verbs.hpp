// The options that pick a real device, for `run`, `test`, `probe` and `visit`.
#pragma once

#include "cli/command.hpp"
#include "model/profiles/profile.hpp"
#include "real/probe.hpp"

namespace verbcheck::cli {

Options device_options();
real::DeviceChoice chosen_devices(const Arguments& arguments);

// From the options or the launcher. It is 1 for a process that runs alone.
std::size_t rank_count(const Arguments& arguments);

// The arguments for a run on only the first `count` ranks, or nothing if this rank is not among them.
std::optional<Arguments> on_first_ranks(Arguments arguments, std::size_t count);

// It extends `rc`, whose costs it keeps.
model::Profile probed_profile(const real::Probe& probe);

// The shipped profile of the device that was probed, if there is one. It knows what cannot be asked.
std::optional<model::Profile> shipped_profile_of(const real::Probe& probe);

}  // namespace verbcheck::cli
