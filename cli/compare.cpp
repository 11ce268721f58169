#include <fmt/core.h>

#include "analysis/show/phrases.hpp"
#include "analysis/show/show.hpp"
#include "cli/console.hpp"
#include "cli/explain.hpp"
#include "cli/interrupt.hpp"
#include "cli/measured.hpp"
#include "cli/options.hpp"
#include "files/output.hpp"
#include "files/quantity.hpp"
#include "report/results.hpp"
#include "report/test_results.hpp"

namespace verbcheck::cli {
namespace {

using analysis::Comparison;
using analysis::Judgement;

constexpr Option rows_csv_option = output("--csv", OutputKind::comparison_table, "Write the rows as CSV");
constexpr Option sweeps_junit_option =
    output(junit_option.name, OutputKind::junit, "Write JUnit XML, with a case for each sweep and outcome");
constexpr Option tolerance_option{"--tolerance", "ERROR",
                                  "Fail if an error is larger than this, such as 10%"};
constexpr Option gate_option{"--gate", "STATISTIC",
                             "What of each sweep the tolerance bounds: max (the default), p90 or median"};

double tolerance_in(std::string_view text) {
  const files::Place place{std::string(tolerance_option.name)};
  const bool is_percentage = text.ends_with('%');
  const double number =
      files::parse_number(files::trimmed(text.substr(0, text.size() - is_percentage)), place);
  if (number < 0) throw files::InputError(place, "it cannot be negative");
  if (!is_percentage && number >= 1) {
    throw files::InputError(place, fmt::format("write {0}% for {0} percent, or a fraction below 1", text));
  }
  return is_percentage ? number / 100 : number;
}

std::optional<analysis::Gate> gate_in(const Arguments& arguments) {
  const auto tolerance = arguments.text(tolerance_option);
  if (!tolerance) {
    arguments.refuse({gate_option}, "needs --tolerance");
    return std::nullopt;
  }
  const auto statistic = arguments.one_of(gate_option, spellings(analysis::Statistic{}));
  return analysis::Gate{
      tolerance_in(*tolerance),
      named<analysis::Statistic>(statistic.value_or("")).value_or(analysis::Statistic::max)};
}

Comparison comparison_of(const Arguments& arguments) {
  if (arguments.has(profile_option)) {
    const model::Profile profile = chosen_profile(arguments);
    const analysis::Measurements measured = read_measured(arguments);
    return analysis::compare_with_profile(measured, profile, simulator(&interrupt_flag()));
  }
  if (arguments.operands.size() != 2) {
    throw files::InputError(
        "compare takes two files to set side by side, or --profile and the files to simulate");
  }
  const files::TextFile first = read_measured_file(arguments.operands[0]);
  const files::TextFile second = read_measured_file(arguments.operands[1]);
  return analysis::compare_files(first, second, hints_in(arguments));
}

// A case for each sweep, each outcome that was seen, and each row that was left out.
report::TestResults test_cases(const Comparison& comparison, const Judgement& judgement) {
  using enum report::TestStatus;
  report::TestResults cases;
  for (const analysis::ComparedSweep& sweep : comparison.sweeps) {
    const auto objection = judgement.gate ? judgement.gate->objection(sweep) : std::nullopt;
    cases.push_back({{sweep.source, sweep.rows.front().line},
                     fmt::format("{} ({})", sweep.title, name_of(sweep.metric)),
                     objection ? failed : passed,
                     objection.value_or(""),
                     files::format_table(analysis::row_table(sweep)),
                     {},
                     sweep.caveats});
  }
  for (const auto& [outcome, count, finding] : comparison.outcomes) {
    if (!comparison.judges_outcomes || finding == analysis::Finding::simulated_only) continue;
    const auto status = finding == analysis::Finding::forbidden   ? refuted
                        : finding == analysis::Finding::undecided ? incomplete
                                                                  : passed;
    cases.push_back({{comparison.measured_name}, outcome, status, std::string(name_of(finding))});
  }
  if (!judgement.doubts.empty() && report::count_of(cases, incomplete) == 0)
    cases.push_back({{comparison.measured_name}, "the run", incomplete, judgement.doubts.front()});
  for (const analysis::Notice& row : comparison.unread) {
    cases.push_back({row.place, fmt::format("row at line {}", row.place.line),
                     judgement.gate ? failed : skipped, row.text});
  }
  for (const analysis::Notice& note : comparison.notes) {
    if (!cases.empty()) cases.front().warnings.push_back(to_text(note.place) + ": " + note.text);
  }
  return cases;
}

int compare(const Arguments& arguments) {
  stop_after(arguments.time(time_limit_option));
  const std::optional<analysis::Gate> gate = gate_in(arguments);
  const Comparison comparison = comparison_of(arguments);
  if (gate && comparison.sweeps.empty() && !interrupt_flag()) {
    throw files::InputError({std::string(tolerance_option.name)},
                            "these files have no measured row to apply it to");
  }
  const Judgement judgement = analysis::judge(comparison, gate);
  const report::Verdict verdict = !judgement.failures.empty() ? report::Verdict::violation
                                  : judgement.doubts.empty()  ? report::Verdict::pass
                                                              : report::Verdict::incomplete;
  say(arguments, analysis::comparison_text(comparison, judgement));
  if (const auto path = arguments.text(html_option)) {
    files::write_output(*path, analysis::comparison_page(comparison, judgement));
  }
  if (const auto path = arguments.text(rows_csv_option))
    files::write_output(*path, analysis::comparison_csv(comparison));
  if (const auto path = arguments.text(sweeps_junit_option)) {
    files::write_output(*path, report::junit_xml(test_cases(comparison, judgement)));
  }
  write_json(arguments,
             report::result_json("compare", verdict, analysis::comparison_json(comparison, judgement)));
  return exit_status_of(verdict);
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Set simulated results against measured ones",
          "With --profile, it simulates what each file ran, and gives the error of every row. It reads the "
          "output of perftest, OSU, IMB, nccl-tests, fabtests, ucx_perftest and ibv_devinfo -v, CSV, and the "
          "results of "
          "`run`. Without --profile, it sets two files side by side: their measures, and the outcomes of a "
          "run against those that `check` allows.",
          {"FILE", 1, Operands::any_number},
          {profile_option, benchmark_option, column_option, run_setting_option, tolerance_option, gate_option,
           time_limit_option, html_option, rows_csv_option, sweeps_junit_option, json_option},
          {{"verbcheck compare --profile ours.yaml ib_read_bw.txt --html read.html",
            "See where a profile is right and wrong"},
           {"verbcheck compare --profile ours.yaml nightly/*.txt --tolerance 10%",
            "Fail if the cluster has drifted"},
           {"verbcheck compare check.json hardware.json", "Look for outcomes that the model forbids"}},
          compare};
}

}  // namespace verbcheck::cli
