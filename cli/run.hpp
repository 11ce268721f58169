// One run, on the backend that the arguments pick.
#pragma once

#include "cli/backend.hpp"
#include "report/results.hpp"

namespace verbcheck::cli {

inline constexpr Option backend_option{"--backend", "NAME",
                                       "sim (SimGrid, the default) or verbs (a real device)"};

// Also refuses the options of the other backend.
bool uses_verbs(const Arguments& arguments);

// From --seed, --repeat and --time-limit.
RunRequest run_request(const Arguments& arguments, const Subject& subject);

// Refuses what the profile or the backend does not support, and then runs.
BackendRun execute(const RunRequest& request);

// The run's violation, if it has one, with its story where the backend gave the moves.
report::Findings findings_of(const RunRequest& request, const BackendRun& run);

// The whole JSON result, with the backend's facts.
files::Json run_json(const RunRequest& request, const BackendRun& run, const report::Findings& findings = {});

}  // namespace verbcheck::cli
