#include "cli/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/evidence.hpp"
#include "cli/explain.hpp"
#include "cli/searching.hpp"
#include "files/quantity.hpp"

namespace verbcheck::cli {
namespace {

using report::TestResult;
using report::TestStatus;

std::optional<std::string> wrong_bottleneck(const harness::Expectation& entry, const BackendRun& run) {
  const std::string actual = run.bottleneck.value_or("");
  if (!entry.bottleneck || actual.find(*entry.bottleneck) != std::string::npos) return std::nullopt;
  return fmt::format("expected the bottleneck {}, but it is {}", files::in_quotes(*entry.bottleneck),
                     run.bottleneck ? files::in_quotes(actual) : "not known");
}

TestResult weigh_search(const TestCase& test, const model::SearchResult& result) {
  const auto& [arguments, subject, entry] = test;
  const Evidence seen(result.findings);
  if (const auto wrong = contradiction(test, seen)) {
    if (entry.violation || seen.kinds.empty()) return ended(TestStatus::failed, *wrong);
    const report::Findings findings = explain(arguments, subject, result.findings.counterexamples);
    return ended(TestStatus::failed, *wrong, report::check_text(subject, result, findings, {}));
  }
  const std::optional<std::string> missing = omission(test, seen);
  const bool is_sampled = entry.random && result.covered.random_runs >= *entry.random;
  if (is_sampled && (missing || needs_proof(entry))) {
    const std::string runs = files::counted(*entry.random, "random execution");
    return missing ? ended(TestStatus::failed, *missing + " in " + runs)
                   : ended(TestStatus::sampled, "it passed in " + runs + ", which is no proof");
  }
  if (!result.exhaustive && (missing || needs_proof(entry))) {
    const std::string covered = report::coverage_text(result.covered);
    return ended(TestStatus::incomplete, result.cut_off.value_or("cut off") + " (" + covered + ")");
  }
  if (missing) return ended(TestStatus::failed, *missing);
  return ended(TestStatus::passed);
}

TestResult weigh_simulation(const TestCase& test, const RunRequest& request, const BackendRun& run) {
  const Evidence seen(run.result);
  std::optional<std::string> wrong = contradiction(test, seen);
  if (!wrong && run.result.cut_off) return ended(TestStatus::incomplete, *run.result.cut_off);
  if (!wrong) wrong = omission(test, seen);
  if (!wrong) wrong = missed_bound(test, run.result);
  if (!wrong) wrong = wrong_bottleneck(test.entry, run);
  return wrong ? ended(TestStatus::failed, *wrong, run_report(request, run)) : ended(TestStatus::passed);
}

}  // namespace

TestResult ended(TestStatus status, std::string message, std::string report) {
  return {.status = status, .message = std::move(message), .report = std::move(report)};
}

TestResult with_warnings(TestResult result, const Subject& subject, const std::vector<Remark>& warnings) {
  for (const Remark& warning : warnings) result.warnings.push_back(report::remark_text(subject, warning));
  return result;
}

bool is_timed(const harness::Expectation& entry) {
  return entry.command == harness::Expectation::Command::run;
}

RunRequest request_for(const TestCase& test) {
  RunRequest request = run_request(test.arguments, test.subject);
  request.seed = test.entry.seed.value_or(request.seed);
  return request;
}

std::string run_report(const RunRequest& request, const BackendRun& run) {
  return report::run_text(request.subject, run.result, findings_of(request, run), {.where = run.where},
                          run.undetermined) +
         run.text;
}

TestResult judge_by_search(const TestCase& test) {
  const auto& [arguments, subject, entry] = test;
  require_support(subject);
  model::SearchOptions options = search_options(arguments);
  options.seed = entry.seed.value_or(options.seed);
  options.random_runs = entry.random.value_or(0);
  options.shrink = !entry.violation;
  // Findings arrive one at a time, so judging all of them again each time would take quadratic time.
  options.enough = [&test, next = std::size_t{0},
                    kinds = std::size_t{0}](const model::Findings& found) mutable {
    if (found.outcomes.size() < next && found.counterexamples.size() == kinds) return false;
    next = found.outcomes.size() + found.outcomes.size() / 16;
    kinds = found.counterexamples.size();
    const Evidence seen(found);
    return contradiction(test, seen) || (!needs_proof(test.entry) && !omission(test, seen));
  };
  const model::SearchResult result = search(subject, options);
  return with_warnings(weigh_search(test, result), subject, result.warnings);
}

TestResult judge_by_simulation(const TestCase& test) {
  const RunRequest request = request_for(test);
  const BackendRun run = execute(request);
  TestResult result = with_warnings(weigh_simulation(test, request, run), test.subject, run.result.warnings);
  const auto is_assumed = [&](const harness::Bound& bound) {
    const std::vector<std::string>& measures = test.subject.program().layout().measures;
    return bound.measure ? run.undetermined.keys.contains(measures[index_of(*bound.measure)])
                         : run.undetermined.run_time;
  };
  if (std::ranges::any_of(test.entry.bounds, is_assumed))
    result.warnings.emplace_back(
        "a bound is on a figure that rests on costs which the profile leaves undetermined");
  return result;
}

}  // namespace verbcheck::cli
