#include "cli/exec/report.hpp"

#include <fmt/core.h>

#include <set>

#include "cli/console.hpp"
#include "cli/exec/findings.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "exec/supervisor/story.hpp"
#include "files/escape.hpp"
#include "files/output.hpp"
#include "files/quantity.hpp"
#include "files/streams.hpp"
#include "report/chart.hpp"
#include "report/results.hpp"
#include "report/test_results.hpp"

namespace verbcheck::cli {
namespace {

using files::Json;
using report::Verdict;
using End = exec::TrialResult::End;

constexpr std::size_t most_causes_shown = 12;

class ExecReport {
 public:
  explicit ExecReport(const ExecOutcome& outcome)
      : outcome_(outcome),
        trial_(outcome.last.trial),
        run_(outcome.last.result),
        story_(exec::story_of(run_)) {
    std::set<std::string> seen;
    const auto is_new = [&](const std::string& message) {
      return seen.insert(exec::without_digits(message)).second;
    };
    for (const exec::Report& note : run_.notes) {
      notes_.push_back(run_.findings.explain(note));
      is_new(note.message);
    }
    // The notes of other seeds would distract from a failure.
    for (const exec::Finding& note : outcome.tally.notes) {
      if (run_.passed() && is_new(note.message)) notes_.push_back(note);
    }
    for (const auto* escapes : {&run_.escapes, &outcome.tally.escapes}) {
      for (const std::string& escape : *escapes) {
        if (is_new(escape)) warnings_.push_back({"the run may not repeat: " + escape});
      }
    }
    if (run_.divergence) warnings_.push_back(run_.findings.explain(*run_.divergence));
  }

  bool is_cut_off() const { return run_.end == End::time_limit || run_.end == End::interrupted; }

  Verdict verdict() const {
    if (is_cut_off()) return Verdict::incomplete;
    if (!run_.passed()) return Verdict::violation;
    return outcome_.tally.tested_nothing || run_.divergence ? Verdict::incomplete : Verdict::pass;
  }

  int status() const {
    if (run_.end == End::violation) return exit_status::violation;
    return verdict() == Verdict::incomplete && run_.status == 0 ? exit_status::incomplete
           : run_.end == End::time_limit                        ? exit_status::incomplete
                                                                : run_.status;
  }

  std::string headline() const {
    if (run_.passed()) return pass_line();
    const std::string kind = run_.end == End::violation ? fmt::format("{} ", name_of(run_.kind)) : "";
    return fmt::format("{}on profile {} with seed {}: {}", kind, trial_.device.name, trial_.seed,
                       run_.failure.message);
  }

  std::string text() const {
    std::string text =
        "verbcheck: " + headline() + "\n" + witnesses_text(run_.findings.explain(run_.failure), "  ");
    if (!run_.passed()) text += causes_text();
    for (const exec::Finding& note : notes_) text += remark_text("note", note);
    for (const exec::Finding& warning : warnings_) text += remark_text("warning", warning);
    if (run_.passed()) return text;
    if (!run_.used_library) text += "  No process used libibverbs or librdmacm.\n";
    text += "\n";
    for (const std::string& sentence : guarantee_sentences()) text += "  " + sentence + "\n";
    if (!outcome_.replay_command.empty()) text += "  Replay: " + outcome_.replay_command + "\n";
    return outcome_.rerun_command.empty() ? text : text + "  Try again: " + outcome_.rerun_command + "\n";
  }

  Json json(std::string_view command) const {
    const Tally& tally = outcome_.tally;
    Json json = report::result_json(command, verdict());
    json["profile"] = trial_.device.name;
    json["seed"] = trial_.seed;
    json["runs"] = tally.runs;
    json["requests"] = tally.requests;
    json["contexts"] = tally.contexts;
    json["time_ns"] = run_.time_ns;
    json["repeatable"] = run_.escapes.empty() && tally.escapes.empty();
    json["digest"] = fmt::format("{:016x}", run_.digest);
    if (run_.end == End::exited) json["exit_status"] = run_.status;
    if (verdict() == Verdict::incomplete && !run_.passed()) {
      json["cut_off"] = run_.failure.message;
      json["threads"] = finding_json(run_.findings.explain(run_.failure)).at("calls");
    }
    if (run_.divergence) json["divergence"] = finding_json(run_.findings.explain(*run_.divergence));

    const auto explained = [&](const auto kind, const exec::Report& report) {
      Json entry = {{"kind", name_of(kind)}};
      entry.update(finding_json(run_.findings.explain(report)));
      return entry;
    };
    Json violations = Json::array();
    if (verdict() == Verdict::violation) {
      const ViolationKind kind = run_.end == End::violation ? run_.kind : ViolationKind::assertion;
      violations.push_back(explained(kind, run_.failure));
    }
    Json causes = Json::array();
    for (const auto& [kind, cause] : run_.causes) {
      if (!run_.passed()) causes.push_back(explained(kind, cause));
    }
    Json warnings = Json::array();
    for (const auto* remarks : {&notes_, &warnings_}) {
      for (const exec::Finding& remark : *remarks) warnings.push_back(note_json(remark));
    }
    json["violations"] = violations;
    json["causes"] = causes;
    json["guarantees"] = report::names_in(outcome_.last.guarantees);
    json["warnings"] = warnings;
    return json;
  }

  std::string junit() const {
    using report::TestStatus;
    const TestStatus status = verdict() == Verdict::pass        ? TestStatus::passed
                              : verdict() == Verdict::violation ? TestStatus::failed
                                                                : TestStatus::incomplete;
    std::string name = "exec on " + trial_.device.name + ":";
    for (const std::string& word : trial_.command) name += " " + files::shell_word(word);
    report::TestResult test{{trial_.command.front()}, name, status, headline(), run_.passed() ? "" : text(),
                            outcome_.real_time};
    for (const auto* remarks : {&notes_, &warnings_}) {
      for (const exec::Finding& remark : *remarks) test.warnings.push_back(remark.message);
    }
    return report::junit_xml({test});
  }

  std::string page() const {
    std::vector<std::string> sentences;
    for (const exec::Witness& witness : run_.findings.explain(run_.failure).witnesses) {
      const std::string place = witness.stack.empty()
                                    ? ""
                                    : fmt::format(", at {}:{}", witness.stack[0].file, witness.stack[0].line);
      sentences.push_back(
          fmt::format("{} (process {}): {}{}", witness.who.program, witness.who.pid, witness.role, place));
    }
    for (const exec::ExplainedCause& cause : run_.causes)
      sentences.push_back("Cause: " + cause.report.message);
    for (const exec::Finding& note : notes_) sentences.push_back("Note: " + note.message);
    std::ranges::copy(guarantee_sentences(), std::back_inserter(sentences));
    return report::chart_page(headline(), sentences, story_, sources(), source_files());
  }

 private:
  std::string pass_line() const {
    if (outcome_.tally.tested_nothing)
      return "no process used libibverbs or librdmacm, so nothing was tested";
    if (run_.divergence)
      return "the command has passed, but did not do what its trace says. That does not show that the "
             "failure is gone.";
    const std::uint64_t runs = outcome_.tally.runs;
    const std::string seeds = runs == 1 ? fmt::format("seed {}", trial_.seed)
                                        : fmt::format("seeds {} to {}", trial_.seed + 1 - runs, trial_.seed);
    return fmt::format("no violation in {} on profile {}, with {}. This is a test, not a proof.",
                       files::counted(outcome_.tally.requests, "request"), trial_.device.name, seeds);
  }

  static std::string remark_text(std::string_view kind, const exec::Finding& remark) {
    const std::string times =
        remark.count > 1 ? fmt::format(" ({} times)", files::format_count(remark.count)) : "";
    const bool says_it_again =
        remark.witnesses.size() == 1 && remark.message.ends_with(remark.witnesses[0].role);
    const std::string witnesses = witnesses_text(remark, says_it_again ? "  " : "    ");
    return fmt::format("\n  {}: {}{}\n{}", kind, remark.message, times,
                       says_it_again ? witnesses.substr(witnesses.find('\n') + 1) : witnesses);
  }

  std::string causes_text() const {
    if (!outcome_.last.is_shrunk) return "";
    if (run_.causes.empty()) return "\n  It fails with no delay, thread switch or fault.\n";
    std::string text = fmt::format("\n  It needs {}{}:\n", outcome_.last.is_minimal ? "" : "at most ",
                                   files::counted(run_.causes.size(), "cause"));
    for (std::size_t i = 0; i < std::min(run_.causes.size(), most_causes_shown); ++i) {
      const exec::Finding cause = run_.findings.explain(run_.causes[i].report);
      text += fmt::format("  {}. {}\n{}", i + 1, cause.message, witnesses_text(cause, "     "));
    }
    if (run_.causes.size() > most_causes_shown) text += "  ... and more, which --json lists\n";
    return story_.scenes.size() < 2
               ? text
               : text + "\n" + report::story_text(sources(), story_, report::scenes_in_a_report, {});
  }

  std::vector<std::string> guarantee_sentences() const {
    std::vector<std::string> sentences;
    for (const std::string_view name : report::names_in(outcome_.last.guarantees))
      sentences.push_back(
          fmt::format("The guarantee {}, which this device lacks, rules this failure out.", name));
    return sentences;
  }

  // Headers tend to hold the helpers that wrap a verb, whose lines would all look alike.
  report::StorySources sources() const {
    return {"", [this](Site site) {
              files::Place place;
              for (const exec::Frame& frame : run_.findings.stack(site)) {
                if (frame.line == 0) continue;
                place = {frame.file, static_cast<int>(frame.line)};
                if (!frame.file.ends_with(".h") && !frame.file.ends_with(".hpp")) break;
              }
              return place;
            }};
  }

  // A program may have been built elsewhere, so a file that cannot be read is left out.
  std::vector<files::TextFile> source_files() const {
    std::set<std::string> paths;
    for (const model::Scene& scene : story_.scenes) paths.insert(sources().place(scene.site).file);
    std::vector<files::TextFile> texts;
    for (const std::string& path : paths) {
      try {
        if (path.starts_with('/')) texts.push_back(files::read_text(path));
      } catch (const files::InputError&) {
        continue;
      }
    }
    return texts;
  }

  const ExecOutcome& outcome_;
  const exec::Trial& trial_;
  const exec::TrialResult& run_;
  model::Story story_;
  std::vector<exec::Finding> notes_;
  std::vector<exec::Finding> warnings_;
};

}  // namespace

int report_exec(const Arguments& arguments, std::string_view command, const ExecOutcome& outcome) {
  const ExecReport report(outcome);
  if (report.is_cut_off()) note_stop();
  files::write_error(files::printable(report.text()));
  if (arguments.has(json_option)) write_json(arguments, report.json(command));
  if (const auto path = arguments.text(junit_option)) files::write_output(*path, report.junit());
  if (const auto path = arguments.text(html_option)) files::write_output(*path, report.page());
  return report.status();
}

}  // namespace verbcheck::cli
