#include <algorithm>
#include <future>
#include <mutex>
#include <thread>

#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/portability.hpp"
#include "cli/searching.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option all_option{"--all", "", "Go on after a violation, and report one of each reachable kind"};
constexpr Option random_option{"--random", "N",
                               "Try N seeded executions, biased toward rare orders, and no more"};
constexpr Option portability_option{
    "--portability", "", "Also check on every shipped profile, and find the guarantees that it needs"};

// A copy of the search's findings, for the report after an interrupt. The search itself may be too busy to
// answer: it may be freeing gigabytes of states, or shrinking a long execution.
class Snapshot {
 public:
  void update(const model::Progress& progress) {
    const std::lock_guard lock(mutex_);
    result_.covered = progress;
  }

  void update(const model::Findings& found) {
    const std::lock_guard lock(mutex_);
    if (result_.findings.counterexamples.size() != found.counterexamples.size())
      result_.findings.counterexamples = found.counterexamples;
  }

  void update(const model::SearchResult& result) {
    const std::lock_guard lock(mutex_);
    result_ = result;
    is_final_ = true;
  }

  model::SearchResult result() const {
    const std::lock_guard lock(mutex_);
    model::SearchResult result = result_;
    if (!is_final_) result.cut_off = stop_reason();
    return result;
  }

 private:
  mutable std::mutex mutex_;
  model::SearchResult result_;
  bool is_final_ = false;
};

model::SearchOptions check_options(const Arguments& arguments, ProgressLine& line, Snapshot& snapshot) {
  model::SearchOptions options = search_options(arguments);
  options.jobs = chosen_jobs(arguments, 1);
  options.random_runs = arguments.count(random_option, 1).value_or(0);
  options.enough = [&snapshot, wants_all = arguments.has(all_option)](const model::Findings& found) {
    snapshot.update(found);
    return !wants_all && !found.counterexamples.empty();
  };
  options.on_progress = [&line, &snapshot](const model::Progress& progress) {
    snapshot.update(progress);
    line.show(report::coverage_text(progress));
  };
  return options;
}

// The stories of a huge program may take too long as well. The violations are then reported without them.
report::Findings explain_briefly(const Arguments& arguments, const Subject& subject,
                                 const std::vector<model::Counterexample>& found) {
  constexpr std::chrono::milliseconds patience{250};
  std::packaged_task<report::Findings()> task([=] { return explain(arguments, subject, found); });
  std::future<report::Findings> explained = task.get_future();
  std::thread(std::move(task)).detach();
  if (found.empty() || explained.wait_for(patience) == std::future_status::ready) return explained.get();
  report::Findings findings;
  for (const model::Counterexample& counterexample : found) findings.push_back({counterexample.violation});
  return findings;
}

// Prints the result, and returns it as JSON.
files::Json tell(const Arguments& arguments, const Subject& subject, const model::SearchResult& result,
                 const report::Findings& findings) {
  say(arguments, report::check_text(subject, result, findings, text_style(arguments)));
  if (findings.empty()) save_execution(arguments, subject, std::nullopt, "no violation was found");
  return report::check_json(subject, result, findings);
}

// With --portability, a pass becomes incomplete unless the searches on all other profiles have ended too.
int conclude(const Arguments& arguments, files::Json json, report::Verdict verdict, bool is_all) {
  if (verdict == report::Verdict::pass && !is_all) verdict = report::Verdict::incomplete;
  json["verdict"] = name_of(verdict);
  write_json(arguments, json);
  return exit_status_of(verdict);
}

bool is_complete(const report::Portability& portability) {
  return portability.sets_complete && std::ranges::none_of(portability.profiles, [](const auto& profile) {
           return profile.verdict() == name_of(report::Verdict::incomplete);
         });
}

int check(const Arguments& arguments) {
  if (arguments.has(portability_option))
    arguments.refuse({random_option}, "cannot prove what --portability asks");
  stop_after(arguments.time(time_limit_option));
  const Subject subject = load_subject(arguments);
  require_support(subject);

  const auto snapshot = std::make_shared<Snapshot>();
  on_stop([=] {
    const model::SearchResult result = snapshot->result();
    const report::Findings findings = explain_briefly(arguments, subject, result.findings.counterexamples);
    return conclude(arguments, tell(arguments, subject, result, findings), report::verdict_of(result),
                    !arguments.has(portability_option));
  });
  ProgressLine line;
  const model::SearchOptions options = check_options(arguments, line, *snapshot);
  const model::SearchResult result = search(subject, options);
  snapshot->update(result);
  line.erase();
  files::Json json =
      tell(arguments, subject, result, explain(arguments, subject, result.findings.counterexamples));
  const report::Verdict verdict = report::verdict_of(result);
  if (!arguments.has(portability_option)) return conclude(arguments, json, verdict, true);

  on_stop([=]() mutable {
    say(arguments, "\nThe other profiles are incomplete: " + stop_reason() + ".\n");
    json["cut_off"] = stop_reason();
    return conclude(arguments, json, verdict, false);
  });
  const report::Portability portability = survey_portability(arguments, subject, options);
  line.erase();
  say(arguments, report::portability_text(subject, portability));
  json["portability"] = report::portability_json(subject, portability);
  return conclude(arguments, json, verdict, is_complete(portability));
}

}  // namespace

Command check_command() {
  return {"check",
          "Explore every execution that the profile allows",
          "Stops at the first violation, and shows the shortest way to it that it finds. Only a search that "
          "has covered every execution passes: one that a limit or Ctrl-C cuts off says what it covered, and "
          "exits 3. FILE may be - for standard input.",
          {"FILE", 1, 1},
          {profile_option, set_option, assume_option, without_option, all_option, portability_option,
           random_option, seed_option, jobs_option, time_limit_option, memory_limit_option,
           no_reduction_option, json_option, trace_option, html_option},
          {{"verbcheck check ring.yaml", "Prove the protocol on the scenario's profile"},
           {"verbcheck check ring.yaml --profile srd --set slots=4 --html bug.html",
            "Try another device and size"},
           {"verbcheck check ring.yaml --portability",
            "Find the devices on which it passes, and the guarantees that it needs"},
           {"verbcheck check ring.yaml --random 10000 --seed 7",
            "Sample a scenario that is too large to exhaust"}},
          check};
}

}  // namespace verbcheck::cli
