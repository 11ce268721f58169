// From a violating execution to what a report needs: its story, its remedies and a saved trace.
#pragma once

#include "cli/subject.hpp"
#include "model/check/search.hpp"
#include "report/results.hpp"

namespace verbcheck::cli {

report::TextStyle text_style(const Arguments& arguments);

// Finds the guarantees that rule out the execution, and tries each in a search with a short time limit.
std::vector<report::Remedy> remedies_for(const Subject& subject, const model::Schedule& schedule);

// The first one's trace goes to --trace, and its chart to --html. Any other trace goes to the user's cache.
report::Findings explain(const Arguments& arguments, const Subject& subject,
                         const std::vector<model::Counterexample>& counterexamples);

// Writes --trace for an execution without a violation, or warns that there is none to write.
void save_execution(const Arguments& arguments, const Subject& subject,
                    const std::optional<model::Schedule>& schedule, std::string_view why_not);

int exit_status_of(report::Verdict verdict);

}  // namespace verbcheck::cli
