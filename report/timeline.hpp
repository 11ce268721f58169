// What happened when in a simulated run, for a viewer.
#pragma once

#include "model/fabric/timeline.hpp"
#include "transport/program.hpp"

namespace verbcheck::report {

// In the Trace Event Format, which Perfetto and Chromium read.
std::string timeline_json(const Program& program, const model::Timeline& timeline);
// For a timeline of requests alone, whose queue pairs have no names.
std::string timeline_json(const std::vector<NodeInfo>& nodes, const model::Timeline& timeline);

}  // namespace verbcheck::report
