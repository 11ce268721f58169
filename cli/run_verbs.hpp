// The options that pick a real device, for `run`, `test`, `probe` and `visit`.
#pragma once

#include "cli/backend.hpp"
#include "cli/command.hpp"
#include "model/profiles/profile.hpp"
#include "real/probe.hpp"
#include "real/runner.hpp"

namespace verbcheck::cli {

Options device_options();
real::DeviceChoice chosen_devices(const Arguments& arguments);

// From the options or the launcher. Its size is 1 for a process that runs alone.
real::RankPlan chosen_ranks(const Arguments& arguments);

// The arguments for a run on only some of the ranks, in which this process has the number `rank`. Rank 0 must
// keep its number.
Arguments as_rank(Arguments arguments, std::size_t rank, std::size_t count);

BackendRun run_verbs(const RunRequest& request, const real::Agreement& agree);

// It extends `rc`, whose costs it keeps.
model::Profile probed_profile(const real::Probe& probe);

// The shipped profile of the device that was probed, if there is one. It knows what cannot be asked.
std::optional<model::Profile> shipped_profile_of(const real::Probe& probe);

}  // namespace verbcheck::cli
