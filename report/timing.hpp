// Where the time of a simulated run went.
#pragma once

#include "files/json.hpp"
#include "model/fabric/usage.hpp"
#include "report/figures.hpp"

namespace verbcheck::report {

// The bottleneck as it is shown. It names no part if the profile leaves that open.
struct Blame {
  std::string_view kind;
  std::string name;
  std::string reason;
};
Blame blame_of(const model::Bottleneck& bottleneck, const UndeterminedFigures& undetermined);

// The bottleneck, the resources and the queues: `all` of them, or only the busiest and the fullest.
std::string usage_text(const model::Usage& usage, bool all, const UndeterminedFigures& undetermined = {});
// The keys that are added to the JSON result.
files::Json usage_json(const model::Usage& usage, const UndeterminedFigures& undetermined);

// The faults that happened, and what they cost. Both are empty for a program without faults.
std::string recovery_text(const model::Usage& usage, bool has_repeats);
files::Json recovery_json(const model::Usage& usage);

}  // namespace verbcheck::report
