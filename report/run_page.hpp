// The pages of `run --html`.
#pragma once

#include "files/json.hpp"
#include "files/table.hpp"
#include "model/fabric/usage.hpp"
#include "report/figures.hpp"
#include "report/violation_text.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::report {

// For a run without a violation. Only a simulation has `usage`.
std::string run_page(const Subject& subject, const RunResult& result,
                     const std::optional<model::Usage>& usage, const TextStyle& style,
                     const UndeterminedFigures& undetermined);

struct SweepRun {
  harness::Settings point;
  files::Json result;
};

// Curves over the swept parameter that has the most values, and then `table` and `notes`.
std::string sweep_page(const std::string& title, const std::vector<SweepRun>& runs,
                       const std::vector<files::Row>& table, const std::string& notes);

}  // namespace verbcheck::report
