#include "cli/explain.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "files/cache.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"
#include "model/check/remedies.hpp"
#include "model/profiles/catalog.hpp"
#include "report/chart.hpp"
#include "report/trace.hpp"

namespace verbcheck::cli {
namespace {

// The first of the generic profiles that has them.
std::string holder_of(Guarantees guarantees) {
  for (const char* name : {"rc", "rc-inorder", "srd"}) {
    if (model::find_profile(name).device.guarantees.has_all(guarantees)) return name;
  }
  return "";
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
  const auto search = [&](const DeviceTraits& device, model::SearchOptions options) {
    options.interrupted = &interrupt_flag();
    try {
      return model::search(subject.program(), device, options);
    } catch (const files::InputError&) {
      return model::SearchResult{};  // Some other execution divides by zero, or the like.
    }
  };
  std::vector<report::Remedy> remedies;
  for (const Guarantees set :
       model::proven_remedies(subject.program(), subject.profile.device, schedule, search))
    remedies.push_back({set, holder_of(set)});
  return remedies;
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
  const std::optional<std::string> path = arguments.text(trace_option);
  if (!path) return;
  if (!schedule) return warn(fmt::format("{} is not written: {}", *path, why_not));
  const std::string text = report::trace_text(subject, *schedule, std::nullopt);
  if (check_replayable(*schedule, text)) files::write_output(*path, text);
}

int exit_status_of(report::Verdict verdict) {
  if (verdict == report::Verdict::pass) return exit_status::pass;
  return verdict == report::Verdict::violation ? exit_status::violation : exit_status::incomplete;
}

}  // namespace verbcheck::cli
