#include <fmt/format.h>

#include "files/quantity.hpp"
#include "files/table.hpp"
#include "report/results.hpp"
#include "report/story_text.hpp"

namespace verbcheck::report {
namespace {

using files::counted;
using files::format_time;

constexpr std::size_t most_outcomes_shown = 32;
constexpr std::size_t most_remarks_shown = 20;

std::string verdict_line(const Subject& subject, Verdict verdict, const std::string& rest,
                         const TextStyle& style) {
  const Palette& palette = style.palette;
  const std::string_view word = name_of(verdict);
  const std::string painted = verdict == Verdict::pass        ? palette.good(word)
                              : verdict == Verdict::violation ? palette.bad(word)
                                                              : palette.notable(word);
  return fmt::format("{}: {} {}\n", palette.strong(subject.file()), painted,
                     files::printable(venue(subject, style) + ": " + rest));
}

std::string findings_text(const Subject& subject, const Findings& findings, const TextStyle& style) {
  std::string text;
  for (const Finding& finding : findings)
    text += (text.empty() ? "" : "\n") + finding_text(subject, finding, style);
  return text;
}

std::string more_text(std::size_t count, std::size_t shown) {
  return count > shown ? fmt::format("  ... and {} more, which --json lists\n", count - shown) : "";
}

std::string remarks_text(const Subject& subject, const std::vector<Remark>& remarks,
                         const std::string& prefix) {
  std::string text;
  for (std::size_t i = 0; i < std::min(remarks.size(), most_remarks_shown); ++i) {
    text += fmt::format("  {}{}\n", prefix, remark_text(subject, remarks[i]));
  }
  return text + more_text(remarks.size(), most_remarks_shown);
}

std::string warnings_text(const Subject& subject, const std::vector<Remark>& warnings,
                          const TextStyle& style) {
  return remarks_text(subject, warnings, style.palette.notable("warning") + ": ");
}

// Counts of 0 are left out.
std::string outcomes_text(const Subject& subject, const std::map<Outcome, std::uint64_t>& counts,
                          bool are_all) {
  if (counts.empty() || subject.program().layout().observed.empty()) return "";
  std::string text = fmt::format("  {}{}:\n", counted(counts.size(), "outcome"), are_all ? "" : " seen");
  std::size_t shown = 0;
  for (const auto& [outcome, count] : counts) {
    if (++shown > most_outcomes_shown) break;
    text +=
        "    " + subject.outcome_text(outcome) + (count > 0 ? "  (" + counted(count, "run") + ")\n" : "\n");
  }
  return text + more_text(counts.size(), most_outcomes_shown);
}

std::string search_summary(const model::SearchResult& result) {
  const std::string covered = coverage_text(result.covered);
  if (result.exhaustive) {
    return fmt::format("every execution covered ({}; chance of a hash collision {:.0e})", covered,
                       result.collision_chance);
  }
  return fmt::format("{} ({})", result.cut_off.value_or("not every execution was covered"), covered);
}

// A guarantee can add a deadlock: it may remove all the executions that end.
std::string exceptions_text(const Portability& portability) {
  files::Names failing;
  for (const ProfileVerdict& profile : portability.profiles) {
    const auto is_given = [&](Guarantees set) { return profile.guarantees.has_all(set); };
    if (!profile.violations.empty() && std::ranges::any_of(portability.smallest_sets, is_given))
      failing.push_back(profile.profile);
  }
  if (failing.empty()) return "";
  constexpr std::size_t width = 100;
  return files::wrapped(
      "That is not enough on " + files::listed(failing, "or") +
          ". A further guarantee can bring a deadlock, and devices differ in their limits and habits.",
      width);
}

std::string needs_text(const Portability& portability) {
  const std::vector<Guarantees>& sets = portability.smallest_sets;
  std::string text = sets.empty()           ? "No set of guarantees was found with which it passes.\n"
                     : sets.front().empty() ? "It passes on a device that has no guarantee.\n"
                     : sets.size() == 1     ? "The smallest set of guarantees with which it passes:\n"
                                            : "The smallest sets of guarantees with which it passes:\n";
  for (const Guarantees set : sets) {
    if (!set.empty()) text += "  " + files::listed(names_in(set), "and") + "\n";
  }
  return portability.sets_complete ? text
                                   : text + "A search was cut off, so there may be other or smaller sets.\n";
}

}  // namespace

std::string coverage_text(const model::Progress& covered) {
  const std::string work = covered.states == 0 && covered.random_runs > 0
                               ? counted(covered.random_runs, "random execution")
                               : counted(covered.states, "state");
  const std::string rest = covered.open_states > 0
                               ? ", with " + files::format_count(covered.open_states) + " more to explore"
                               : "";
  return work + " in " + format_time(covered.elapsed) + rest;
}

std::string check_text(const Subject& subject, const model::SearchResult& result, const Findings& findings,
                       const TextStyle& style) {
  std::string text = findings_text(subject, findings, style);
  const bool stopped_at_first = !result.exhaustive && !result.cut_off && findings.size() == 1;
  if (stopped_at_first) return text;

  ViolationKinds kinds;
  for (const Finding& finding : findings) kinds.add(finding.violation.kind);
  const std::string found = kinds.empty() ? "" : files::listed(names_in(kinds), "and") + "; ";
  if (!text.empty()) text += "\n";
  text += verdict_line(subject, verdict_of(result), found + search_summary(result), style);
  if (verdict_of(result) == Verdict::incomplete)
    text += "  No violation was found so far, but that is no proof.\n";
  if (!result.not_modelled.empty())
    text += fmt::format("  Not modelled: {}.\n", fmt::join(result.not_modelled, "; "));

  std::map<Outcome, std::uint64_t> outcomes;
  for (const Outcome& outcome : result.findings.outcomes) outcomes.emplace_hint(outcomes.end(), outcome, 0);
  return text + outcomes_text(subject, outcomes, result.exhaustive) +
         warnings_text(subject, result.warnings, style);
}

std::string run_summary(const RunResult& result, const UndeterminedFigures& undetermined) {
  if (result.cut_off) return *result.cut_off;
  const std::string work = counted(result.requests, "request") + " in " + format_time(result.time) +
                           (undetermined.run_time ? "*" : "");
  return result.runs > 1 ? counted(result.runs, "run") + ", each of " + work : "one run of " + work;
}

std::string run_text(const Subject& subject, const RunResult& result, const Findings& findings,
                     const TextStyle& style, const UndeterminedFigures& undetermined) {
  std::string text = findings_text(subject, findings, style);
  if (findings.empty()) {
    text = verdict_line(subject, verdict_of(result), run_summary(result, undetermined), style);
    text += remarks_text(subject, result.waiting, "");
  }
  std::map<Outcome, std::uint64_t> outcomes = result.outcome_counts;
  if (result.runs == 1 && outcomes.size() == 1) outcomes.begin()->second = 0;
  text += outcomes_text(subject, outcomes, false) + warnings_text(subject, result.warnings, style);
  if (!findings.empty()) return text;
  for (const auto& rows :
       {measure_rows(result.measures, undetermined), member_rows(result.measures, undetermined)}) {
    if (!rows.empty()) text += "\n" + files::format_table(rows, "  ");
  }
  return undetermined.any() ? text + undetermined_note(subject.profile.device.name) : text;
}

std::string replay_text(const Subject& subject, const model::Story& story, const Findings& findings,
                        const TextStyle& style) {
  if (!findings.empty()) return findings_text(subject, findings, style);
  const std::string ending = !story.outcome ? "the trace stops before the execution ends"
                             : story.outcome->empty()
                                 ? "this execution ends without a violation"
                                 : "this execution ends with " + subject.outcome_text(*story.outcome);
  return verdict_line(subject, verdict_of(story), ending, style) +
         warnings_text(subject, story.warnings, style) + "\n" +
         story_text(sources_of(subject), story, style.most_scenes, style.palette);
}

std::string portability_text(const Subject& subject, const Portability& portability) {
  std::vector<files::Row> rows{{"profile", "verdict"}};
  std::string refusals;
  for (const ProfileVerdict& profile : portability.profiles) {
    files::Row& row = rows.emplace_back(files::Row{profile.profile, std::string(profile.verdict())});
    for (const Violation& violation : profile.violations) {
      row.push_back(remark_text(subject, {violation.site, std::string(name_of(violation.kind))}));
    }
    refusals += remarks_text(subject, profile.refusals, profile.profile + ": ");
  }
  std::string text = "\n" + files::format_table(rows, "  ") + "\n";
  if (!portability.assumed.empty()) {
    text += "Added to each profile: " + files::listed(names_in(portability.assumed), "and") + ".\n";
  }
  if (!portability.removed.empty()) {
    text += "Taken from each profile: " + files::listed(names_in(portability.removed), "and") + ".\n";
  }
  if (!refusals.empty()) text += "Refused by a device, whatever the order:\n" + refusals;
  return text + needs_text(portability) + exceptions_text(portability);
}

}  // namespace verbcheck::report
