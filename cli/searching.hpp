// The options that steer a search, for `check` and `test`.
#pragma once

#include "cli/subject.hpp"
#include "model/check/search.hpp"

namespace verbcheck::cli {

inline constexpr Option no_reduction_option{"--no-reduction", "",
                                            "Use the slow reference search, which skips no order"};
inline constexpr Option memory_limit_option{
    "--memory-limit", "SIZE",
    "Stop a search at this much memory, such as 2GiB (default: most of what is free)"};

// Reads those two options and --seed. The search stops when interrupt_flag is set.
model::SearchOptions search_options(const Arguments& arguments);

// On the subject's own profile.
model::SearchResult search(const Subject& subject, const model::SearchOptions& options);

}  // namespace verbcheck::cli
