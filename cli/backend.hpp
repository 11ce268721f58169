// What `run` and `test` ask of a backend, and what they get back.
#pragma once

#include "cli/subject.hpp"
#include "files/json.hpp"
#include "model/fabric/usage.hpp"
#include "model/host/move.hpp"
#include "report/figures.hpp"

namespace verbcheck::cli {

struct RunRequest {
  const Subject& subject;      // The caller has checked that the profile supports it.
  const Arguments& arguments;  // For the backend's own options.
  std::uint64_t seed = 0;
  std::uint64_t repeat = 1;
  std::optional<Nanoseconds> time_limit;
  bool wants_schedule = false;  // Even if the run has no violation.
};

struct BackendRun {
  RunResult result;
  // Simulation only: the moves of the run that had the violation, or else, if wanted, of the last. It may be
  // left out where it would be too long to keep.
  std::optional<model::Schedule> schedule;
  std::string where;  // For the headline: "rxe0 port 1". Without it, the profile is named.
  std::string text;   // Whole lines, printed after the measures.
  files::Json facts = files::Json::object();  // Its members are added to the JSON result.
  std::optional<std::string> bottleneck;      // Its name, for `expect` entries.
  std::optional<model::Usage> usage;          // For a page, if one is wanted.
  report::UndeterminedFigures undetermined;
  bool reports = true;  // False on all ranks but one: they print and write nothing.
};

// ---- Simulation

Options sim_options();  // Those of `run` that only the simulator has.

BackendRun run_sim(const RunRequest& request);

// ---- Real verbs

Options verbs_options();  // Those of `run` and `test` that only this backend has.

// The guarantees, features and limits of the device that the arguments pick, for a program that is to run
// under `wanted`.
DeviceTraits verbs_device(const Arguments& arguments, const DeviceTraits& wanted);

// What the backend, or that device, cannot do of `layout`.
std::vector<Remark> verbs_refusals(const Layout& layout, const DeviceTraits& device);

// False on every rank but the first. Those ranks print and write nothing.
bool is_first_rank(const Arguments& arguments);

BackendRun run_verbs(const RunRequest& request);

}  // namespace verbcheck::cli
