// `run --sweep`: one run for each value of some parameters, on either backend.
#pragma once

#include <optional>
#include <vector>

#include "cli/command.hpp"
#include "harness/expectation.hpp"

namespace verbcheck::cli {

inline constexpr Option sweep_option{"--sweep", "PARAM=VALUES",
                                     "Run for each value: 2..8MiB doubles, 1..9:+2 adds, 1,4,9 lists", true};
inline constexpr Option csv_option =
    output("--csv", OutputKind::sweep_table, "Write the table of a sweep as CSV");

// If the arguments ask for a sweep, this does all of `run`, and returns its exit status.
std::optional<int> run_sweep(const Arguments& arguments);

// The settings of each run that these values of --sweep ask for. The last of them varies fastest.
std::vector<harness::Settings> sweep_points(const std::vector<std::string>& sweeps);

}  // namespace verbcheck::cli
