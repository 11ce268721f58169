#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/interrupt.hpp"
#include "cli/judge.hpp"
#include "cli/options.hpp"
#include "cli/run.hpp"
#include "cli/searching.hpp"
#include "cli/test_plan.hpp"
#include "cli/workers.hpp"
#include "files/output.hpp"

namespace verbcheck::cli {
namespace {

using report::TestResult;
using report::TestStatus;
using Clock = std::chrono::steady_clock;

constexpr Option quiet_option{"--quiet", "", "Leave out the entries that passed without a warning", false,
                              'q'};

TestResult judge(const Arguments& arguments, const PlannedTest& test) {
  if (!test.subject) return {.status = TestStatus::error, .message = test.error};
  const TestCase test_case{arguments, *test.subject, test.entry};
  try {
    if (uses_verbs(arguments)) return judge_on_verbs(test_case);
    stop_after(arguments.time(time_limit_option));
    return is_timed(test.entry) ? judge_by_simulation(test_case) : judge_by_search(test_case);
  } catch (const files::InputError& error) {
    if (error.place.file.starts_with("--")) throw;
    return {.status = TestStatus::error, .message = error.what()};
  }
}

std::string run_test(const Arguments& arguments, const PlannedTest& test) {
  const auto start = Clock::now();
  TestResult result = judge(arguments, test);
  result.place = test.place;
  result.name = test.name;
  result.time = Clock::now() - start;
  return files::json_text(result.to_json());
}

int test(const Arguments& arguments) {
  const auto start = Clock::now();
  const bool on_verbs = uses_verbs(arguments);
  if (on_verbs) arguments.refuse({jobs_option}, "needs --backend sim: entries take turns on a device");
  const unsigned jobs = on_verbs ? 1 : chosen_jobs(arguments, 0);
  const std::vector<PlannedTest> plan = plan_tests(arguments);
  const bool reports = !on_verbs || is_first_rank(arguments);

  const report::Palette palette = text_style(arguments).palette;
  report::TestResults results;
  const auto keep = [&](TestResult result) {
    // The fault may be on this rank's machine alone.
    if (!reports && result.status == TestStatus::error) warn(result.message);
    const bool is_dull = result.status == TestStatus::passed && result.warnings.empty();
    if (reports && !(is_dull && arguments.has(quiet_option)))
      say(arguments, report::test_text(result, palette));
    results.push_back(std::move(result));
  };
  run_forked({.count = plan.size(),
              .run = [&](std::size_t i) { return run_test(arguments, plan[i]); },
              .collect =
                  [&](std::size_t, const std::string& answer) {
                    keep(TestResult::from_json(files::parse_json({"", answer})));
                  },
              .collect_stopped =
                  [&](std::size_t i, const std::string& reason) {
                    keep({plan[i].place, plan[i].name, TestStatus::incomplete, reason});
                  }},
             jobs);

  if (reports) {
    say(arguments, report::test_summary(results, Clock::now() - start, palette));
    if (are_all_skipped(results))
      say(arguments, "Incomplete: every entry was skipped, so nothing was tested.\n");
    if (const auto path = arguments.text(junit_option))
      files::write_output(*path, report::junit_xml(results));
    write_json(arguments, report::test_json(results));
  } else if (are_all_skipped(results)) {
    return exit_status::pass;  // They always are on these ranks, since the first rank judges them.
  }
  return count_of(results, TestStatus::error) > 0 ? exit_status::bad_input
                                                  : exit_status_of(verdict_of(results));
}

}  // namespace

Command test_command() {
  Options options{junit_option,   json_option,       quiet_option,        shard_option,
                  jobs_option,    time_limit_option, memory_limit_option, no_reduction_option,
                  profile_option, set_option,        assume_option,       without_option,
                  seed_option,    repeat_option,     backend_option};
  for (const Option& option : verbs_options()) options.push_back(option);
  return {
      "test",
      "Verify the `expect` entries of scenarios",
      "A scenario without `expect` must pass `check`. A folder stands for the *.yaml and *.yml files in and "
      "below it, except names that begin with _ or a dot: use those for included files and profiles. Entries "
      "run on all cores, and limits apply to each. An entry's own profile, settings and seed win over the "
      "options.",
      {"PATH", 1, Operands::any_number},
      options,
      {{"verbcheck test scenarios --junit results.xml", "Test a folder in CI"},
       {"verbcheck test scenarios --shard 2/4", "Take the second of four shares"},
       {"verbcheck test scenarios --backend verbs --repeat 1000", "Test the entries on a real device"}},
      test};
}

}  // namespace verbcheck::cli
