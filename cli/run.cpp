#include "cli/run.hpp"

#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/sweep.hpp"
#include "files/output.hpp"
#include "real/unsupported.hpp"
#include "report/run_page.hpp"

namespace verbcheck::cli {
namespace {

int tell(const RunRequest& request, const BackendRun& run, const report::Findings& findings) {
  const Arguments& arguments = request.arguments;
  report::TextStyle style = text_style(arguments);
  style.where = run.where;
  say(arguments, report::run_text(request.subject, run.result, findings, style, run.undetermined) + run.text);
  write_json(arguments, run_json(request, run, findings));
  return exit_status_of(report::verdict_of(run.result));
}

void save_page(const RunRequest& request, const BackendRun& run) {
  const std::optional<std::string> path = request.arguments.text(html_option);
  if (!path) return;
  report::TextStyle style;
  style.where = run.where;
  files::write_output(*path,
                      report::run_page(request.subject, run.result, run.usage, style, run.undetermined));
}

void warn_of_no_page(const Arguments& arguments, const std::string& why_not) {
  if (const auto path = arguments.text(html_option)) warn(*path + " is not written: " + why_not);
}

// Without a run, the report says only that it was cut off. A violation is reported without its story.
void tell_on_stop(const RunRequest& request, std::optional<BackendRun> run) {
  on_stop([arguments = request.arguments, subject = request.subject, run = std::move(run)] {
    save_execution(arguments, subject, std::nullopt, stop_reason());
    warn_of_no_page(arguments, stop_reason());
    const BackendRun told = run.value_or(BackendRun{.result = {.cut_off = stop_reason()}});
    report::Findings findings;
    if (told.result.violation) findings.push_back({*told.result.violation});
    return tell(run_request(arguments, subject), told, findings);
  });
}

int run(const Arguments& arguments) {
  if (uses_verbs(arguments)) {
    arguments.refuse(sim_options(), "needs --backend sim");
    arguments.refuse({trace_option}, "needs --backend sim, since a real device does not tell its steps");
  } else {
    stop_after(arguments.time(time_limit_option));
  }
  if (const std::optional<int> status = run_sweep(arguments)) return *status;
  const Subject subject = load_subject(arguments);
  const RunRequest request = run_request(arguments, subject);
  tell_on_stop(request, std::nullopt);
  const BackendRun run = execute(request);
  if (!run.reports) return exit_status_of(report::verdict_of(run.result));

  tell_on_stop(request, run);
  const report::Findings findings = findings_of(request, run);
  if (findings.empty() || !run.schedule) {
    save_execution(arguments, subject, run.schedule, "the execution was too long to keep, or was cut off");
  }
  if (findings.empty()) {
    save_page(request, run);
  } else if (!run.schedule) {
    warn_of_no_page(arguments, "the steps that led to the violation are not known");
  }
  return tell(request, run, findings);
}

}  // namespace

bool uses_verbs(const Arguments& arguments) {
  const bool verbs = arguments.one_of(backend_option, {"sim", "verbs"}) == "verbs";
  if (!verbs) arguments.refuse(verbs_options(), "needs --backend verbs");
  return verbs;
}

RunRequest run_request(const Arguments& arguments, const Subject& subject) {
  return {.subject = subject,
          .arguments = arguments,
          .seed = arguments.count(seed_option).value_or(0),
          .repeat = arguments.count(repeat_option, 1).value_or(1),
          .time_limit = arguments.time(time_limit_option),
          .wants_schedule = arguments.has(trace_option)};
}

BackendRun execute(const RunRequest& request) {
  const Subject& subject = request.subject;
  require_support(subject);
  if (!uses_verbs(request.arguments)) return run_sim(request);
  try {
    return run_verbs(request);
  } catch (const real::Unsupported& refusal) {
    refuse(subject, refusal.reasons);
    throw;
  }
}

report::Findings findings_of(const RunRequest& request, const BackendRun& run) {
  if (!run.result.violation) return {};
  if (run.schedule)
    return explain(request.arguments, request.subject, {{*run.result.violation, *run.schedule}});
  report::Finding finding{*run.result.violation};
  for (const Remark& remark : run.result.waiting) {
    finding.story.details.push_back(report::remark_text(request.subject, remark));
  }
  return {finding};
}

files::Json run_json(const RunRequest& request, const BackendRun& run, const report::Findings& findings) {
  const report::RunFacts facts{uses_verbs(request.arguments) ? "verbs" : "sim", request.seed,
                               request.arguments.has(repeat_option)};
  files::Json json = report::run_json(request.subject, run.result, facts, findings, run.undetermined);
  json.update(run.facts);
  return json;
}

Command run_command() {
  Options options{backend_option, profile_option, set_option,        assume_option, without_option,
                  seed_option,    repeat_option,  time_limit_option, json_option,   trace_option,
                  html_option,    sweep_option,   csv_option};
  for (const Options& more : {sim_options(), verbs_options()})
    options.insert(options.end(), more.begin(), more.end());
  return {
      "run",
      "Time one execution, in simulation or on real verbs",
      "Prints latency, bandwidth and message rate for each `measure` of the scenario. In simulation the same "
      "seed gives the same result. A run is one execution among many, so a pass here proves nothing: `check` "
      "does.",
      {"FILE", 1, 1},
      options,
      {{"verbcheck run ring.yaml --profile connectx-7", "Time it on a simulated device"},
       {"verbcheck run ring.yaml --sweep size=64..1MiB", "Do so for each power of two"},
       {"verbcheck run ring.yaml --backend verbs --repeat 1000", "Count its outcomes on the local device"},
       {"mpirun -np 2 verbcheck run ring.yaml --backend verbs", "Run it with a rank for each node"}},
      run};
}

}  // namespace verbcheck::cli
