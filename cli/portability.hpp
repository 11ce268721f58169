#pragma once

#include "cli/subject.hpp"
#include "model/check/search.hpp"
#include "report/finding.hpp"

namespace verbcheck::cli {

// Checks the scenario on every shipped profile, and finds the guarantees that it needs on its own profile.
// All those searches share the time limit of `options`.
report::Portability survey_portability(const Arguments& arguments, const Subject& subject,
                                       model::SearchOptions options);

}  // namespace verbcheck::cli
