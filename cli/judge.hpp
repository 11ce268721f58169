// Tests one entry of a scenario's `expect` list.
#pragma once

#include "cli/run.hpp"
#include "cli/subject.hpp"
#include "report/test_results.hpp"

namespace verbcheck::cli {

struct TestCase {
  const Arguments& arguments;
  const Subject& subject;
  const harness::Expectation& entry;
};

// Each fills in the status, the message and the report. They throw InputError.
report::TestResult judge_by_search(const TestCase& test);
report::TestResult judge_by_simulation(const TestCase& test);
report::TestResult judge_on_verbs(const TestCase& test);

// Helpers for the functions above.
report::TestResult ended(report::TestStatus status, std::string message = "", std::string report = "");
report::TestResult with_warnings(report::TestResult result, const Subject& subject,
                                 const std::vector<Remark>& warnings);
bool is_timed(const harness::Expectation& entry);
RunRequest request_for(const TestCase& test);
std::string run_report(const RunRequest& request, const BackendRun& run);

}  // namespace verbcheck::cli
