#include "verbcheck/cli/explain.hpp"

#include <fmt/core.h>

#include "verbcheck/cli/console.hpp"
#include "verbcheck/cli/interrupt.hpp"
#include "verbcheck/cli/options.hpp"
#include "verbcheck/files/cache.hpp"
#include "verbcheck/files/output.hpp"
#include "verbcheck/files/paths.hpp"
#include "verbcheck/model/profiles/catalog.hpp"
#include "verbcheck/report/chart.hpp"
#include "verbcheck/report/trace.hpp"

namespace verbcheck::cli {
namespace {

// The states bound a trial alike on every machine; the time is for programs whose states are costly.
constexpr std::uint64_t trial_states = 20'000;
constexpr std::chrono::milliseconds trial_time(400);

model::SearchResult search_with(const Subject& subject, Guarantees added) {
  DeviceTraits device = subject.profile.device;
  device.guarantees |= added;
  try {
    return model::search(subject.program(), device,
                         {.shrink = false,
                          .time_limit = trial_time,
                          .state_limit = trial_states,
                          .interrupted = &interrupt_flag()});
  } catch (const files::InputError&) {
    return {};  // Some other execution divides by zero, or the like.
  }
}

bool passes(const model::SearchResult& result) { return report::verdict_of(result) == report::Verdict::pass; }

// The first of the generic profiles that has them.
std::string holder_of(Guarantees guarantees) {
  for (const char* name : {"rc", "rc-inorder", "srd"}) {
    if (model::find_profile(name).device.guarantees.has_all(guarantees)) return name;
  }
  return "";
}

// A protocol that was written for rc may need several of its guarantees together.
std::optional<Guarantees> sufficient_part_of_rc(const Subject& subject) {
  Guarantees lacking = DeviceTraits{}.guarantees - subject.profile.device.guarantees;
  if (lacking.empty() || !passes(search_with(subject, lacking))) return std::nullopt;
  for (const Guarantee guarantee : all_of<Guarantee>()) {
    const Guarantees fewer = lacking - Guarantees{guarantee};
    if (fewer != lacking && !fewer.empty() && passes(search_with(subject, fewer))) lacking = fewer;
  }
  return lacking;
}

std::string cached_trace(const Subject& subject, const Violation& violation, const std::string& text) {
  const std::string stem =
      subject.file().starts_with('<') ? "stdin" : files::stem_of(subject.file()).substr(0, 100);
  const auto digest = static_cast<std::uint32_t>(std::hash<std::string>{}(text));
  const auto path = files::write_to_cache(
      fmt::format("{}-{}-{:08x}.trace.json", stem, name_of(violation.kind), digest), text);
  if (!path) warn("the trace could not be saved in a cache folder; name a file with --trace");
  return path.value_or("");
}

bool check_replayable(const model::Schedule& schedule, const std::string& trace) {
  const bool fits = schedule.size() <= report::trace_move_limit && trace.size() <= report::trace_size_limit;
  if (!fits) warn("the execution is too long for `replay`; try smaller parameters");
  return fits;
}

void save_trace(const Arguments& arguments, const Subject& subject, const model::Schedule& schedule,
                const std::optional<std::string>& path, report::Finding& finding) {
  const std::string text = report::trace_text(subject, schedule, finding.violation);
  if (path) files::write_output(*path, text);
  if (!check_replayable(schedule, text)) return;
  finding.trace = path && !files::is_stream(*path) ? *path : cached_trace(subject, finding.violation, text);
  if (finding.trace.empty()) return;
  finding.replay_command =
      fmt::format("{} replay {}{}", files::shell_word(arguments.program),
                  finding.trace.starts_with('-') ? "./" : "", files::shell_word(finding.trace));
}

}  // namespace

report::TextStyle text_style(const Arguments& arguments) {
  return {report::Palette(shows_colour(arguments))};
}

std::vector<report::Remedy> remedies_for(const Subject& subject, const model::Schedule& schedule) {
  const std::vector<Guarantee> preventing =
      model::preventing_guarantees(subject.program(), subject.profile.device, schedule);
  std::vector<report::Remedy> proven;
  std::vector<report::Remedy> partial;
  for (const Guarantee guarantee : preventing) {
    const model::SearchResult result = search_with(subject, {guarantee});
    if (!result.findings.counterexamples.empty()) continue;
    (passes(result) ? proven : partial).push_back({{guarantee}, passes(result), holder_of({guarantee})});
  }
  if (!proven.empty() || preventing.empty()) return proven;
  const std::optional<Guarantees> several = sufficient_part_of_rc(subject);
  if (several) return {{*several, true, holder_of(*several)}};
  return partial;
}

report::Findings explain(const Arguments& arguments, const Subject& subject,
                         const std::vector<model::Counterexample>& counterexamples) {
  report::Findings findings;
  for (const auto& [violation, schedule] : counterexamples) {
    const bool is_first = findings.empty();
    const model::Story story = model::replay(subject.program(), subject.profile.device, schedule);
    report::Finding finding{story.violation.value_or(violation), story, remedies_for(subject, schedule)};
    save_trace(arguments, subject, schedule, is_first ? arguments.text(trace_option) : std::nullopt, finding);
    if (const auto path = arguments.text(html_option); path && is_first) {
      files::write_output(*path, report::chart_page(subject, finding.story, finding.remedies));
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

void save_execution(const Arguments& arguments, const Subject& subject,
                    const std::optional<model::Schedule>& schedule, std::string_view why_not) {
  for (const Option& option : {trace_option, html_option}) {
    const std::optional<std::string> path = arguments.text(option);
    if (!path) continue;
    if (!schedule) {
      warn(fmt::format("{} is not written: {}", *path, why_not));
    } else if (option.name == trace_option.name) {
      const std::string text = report::trace_text(subject, *schedule, std::nullopt);
      if (check_replayable(*schedule, text)) files::write_output(*path, text);
    } else {
      const model::Story story = model::replay(subject.program(), subject.profile.device, *schedule);
      files::write_output(*path, report::chart_page(subject, story, {}));
    }
  }
}

int exit_status_of(report::Verdict verdict) {
  if (verdict == report::Verdict::pass) return exit_status::pass;
  return verdict == report::Verdict::violation ? exit_status::violation : exit_status::incomplete;
}

}  // namespace verbcheck::cli
