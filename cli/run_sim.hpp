// The options of `run` that belong to the simulator. cli/backend.hpp declares its functions.
#pragma once

#include "cli/command.hpp"
#include "model/fabric/timeline.hpp"

namespace verbcheck::cli {

inline constexpr Option timeline_option =
    output("--timeline", OutputKind::timeline, "Write what happened when, for ui.perfetto.dev");
inline constexpr Option usage_option{"--usage", "",
                                     "List every thread, NIC, link and queue, not only the busiest"};

// `json` is that of `timeline`. Warns if the run did not fit in it.
void save_timeline(const std::string& path, const std::string& json, const model::Timeline& timeline);

}  // namespace verbcheck::cli
