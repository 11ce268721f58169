// The options that steer a search, for `check` and `test`.
#pragma once

#include "verbcheck/cli/command.hpp"
#include "verbcheck/model/check/search.hpp"

namespace verbcheck::cli {

inline constexpr Option no_reduction_option{"--no-reduction", "",
                                            "Use the slow reference search, which skips no order"};
inline constexpr Option memory_limit_option{
    "--memory-limit", "SIZE",
    "Stop a search at this much memory, such as 2GiB (default: most of what is free)"};

// From those two, --seed and --time-limit. Ctrl-C cuts the search off.
model::SearchOptions search_options(const Arguments& arguments);

}  // namespace verbcheck::cli
