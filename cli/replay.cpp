#include "cli/console.hpp"
#include "cli/exec/exec.hpp"
#include "cli/explain.hpp"
#include "cli/options.hpp"
#include "files/output.hpp"
#include "report/chart.hpp"
#include "report/trace.hpp"

namespace verbcheck::cli {
namespace {

int replay(const Arguments& arguments) {
  const files::TextFile file = files::read_text(arguments.operands.front(), report::trace_size_limit);
  if (const std::optional<ExecTrace> trace = read_exec_trace(file)) return replay_exec(arguments, *trace);
  arguments.refuse({gdb_option, time_limit_option}, "needs a trace of exec");
  const auto [subject, schedule, story] = report::replay_trace(file);

  report::Findings findings;
  std::vector<report::Remedy> remedies;
  if (story.violation) {
    remedies = remedies_for(subject, schedule);
    findings.push_back({*story.violation, story, remedies});
  }
  report::TextStyle style = text_style(arguments);
  style.most_scenes = story.scenes.size();
  say(arguments, report::replay_text(subject, story, findings, style));
  if (const auto path = arguments.text(html_option))
    files::write_output(*path, report::chart_page(subject, story, remedies));
  write_json(arguments, report::replay_json(subject, story, findings));
  return exit_status_of(report::verdict_of(story));
}

}  // namespace

Command replay_command() {
  return {
      "replay",
      "Repeat a saved execution, and show all its steps",
      "A trace holds the scenario, its parameters and the profile as they were, so it replays alike on any "
      "machine, whatever has become of those files. To try a fix, use `check`. A trace of `exec` holds a "
      "command, which is run again under the same choices, so replay only those that you trust.",
      {"TRACE", 1, 1},
      {html_option, json_option, gdb_option, time_limit_option},
      {{"verbcheck replay bug.trace.json", "Show the execution that `check --trace bug.trace.json` saved"},
       {"verbcheck replay bug.trace.json --html bug.html", "Draw it as a sequence chart"},
       {"verbcheck replay --gdb bug.trace.json", "Stop in gdb where a program under `exec` fails"}},
      replay};
}

}  // namespace verbcheck::cli
