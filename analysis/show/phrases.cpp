#include "analysis/show/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

std::string_view meaning_of(Finding finding) {
  switch (finding) {
    case Finding::both: return "on both sides";
    case Finding::simulated_only: return "in the model only";
    case Finding::measured_only: return "measured only";
    case Finding::undecided: return "not reached, but the search cannot rule it out";
    case Finding::forbidden: return "FORBIDDEN by the model";
  }
  return "";
}

}  // namespace

std::string format_value(double value) {
  const int whole_digits = value > 0 ? static_cast<int>(std::floor(std::log10(value))) + 1 : 4;
  return fmt::format("{:.{}f}", value, std::clamp(4 - whole_digits, 0, 9));
}

std::vector<std::string> error_lines(std::span<const ComparedRow> rows) {
  std::vector<std::string> lines;
  for (const Standing standing : all_of<Standing>()) {
    const Errors errors = errors_of(rows, standing);
    if (errors.rows == 0) continue;
    lines.push_back(fmt::format("{}: median error {}, 90th percentile {}, largest {}",
                                files::counted(errors.rows, fmt::format("{} row", name_of(standing))),
                                percent(errors.median), percent(errors.p90), percent(errors.max)));
  }
  return lines;
}

std::vector<std::string> remark_lines(const ComparedSweep& sweep) {
  std::vector<std::string> lines;
  for (const Reason reason : all_of<Reason>()) {
    std::string list;
    for (const Assumption& assumption : sweep.assumptions) {
      if (assumption.reason != reason) continue;
      list += fmt::format("{}{} {}", list.empty() ? "" : ", ", assumption.name, assumption.value);
    }
    if (!list.empty()) lines.push_back(fmt::format("assumed from {}: {}", name_of(reason), list));
  }
  for (const std::string& caveat : sweep.caveats) lines.push_back("note: " + caveat);
  if (std::ranges::any_of(sweep.rows, &ComparedRow::is_undetermined))
    lines.emplace_back("* assumed, not predicted: it rests on costs that the profile leaves undetermined");
  return lines;
}

std::vector<std::string> notice_lines(const Comparison& comparison) {
  std::vector<std::string> lines;
  for (const std::vector<Notice>* notices : {&comparison.notes, &comparison.unread}) {
    for (const Notice& notice : *notices) lines.push_back(files::to_text(notice.place) + ": " + notice.text);
  }
  return lines;
}

std::vector<files::Row> row_table(const ComparedSweep& sweep) {
  const std::string_view unit = name_of(unit_of(sweep.metric));
  const bool has_variants = std::ranges::any_of(sweep.rows, [](auto& row) { return !row.variant.empty(); });
  const bool was_simulated = sweep.rows.front().standing != Standing::compared;
  std::vector<files::Row> table{
      {"size", fmt::format("measured {}", unit), fmt::format("simulated {}", unit), "error"}};
  if (was_simulated) table.back().insert(table.back().end(), {"row", "bottleneck"});
  if (has_variants) table.back().emplace_back("with");
  for (const ComparedRow& row : sweep.rows) {
    files::Row& cells = table.emplace_back(files::Row{
        files::format_size(row.size), format_value(row.measured),
        format_value(row.simulated) + (row.is_undetermined ? "*" : ""), signed_percent(row.error())});
    if (was_simulated) cells.insert(cells.end(), {std::string(name_of(row.standing)), row.bottleneck});
    if (has_variants) cells.push_back(row.variant);
  }
  return table;
}

std::vector<files::Row> outcome_table(const Comparison& comparison) {
  std::vector<files::Row> table{{"outcome", "seen", "finding"}};
  for (const auto& [outcome, count, finding] : comparison.outcomes) {
    const bool is_uncounted = count == 0 && finding != Finding::simulated_only;
    table.push_back(
        {outcome, is_uncounted ? "yes" : files::format_count(count), std::string(meaning_of(finding))});
  }
  return table;
}

std::vector<files::Row> limit_table(const Comparison& comparison) {
  std::vector<files::Row> table{{"file", "device", "value", "reported", "profile"}};
  for (const auto& [source, device, name, reported, in_profile] : comparison.limits) {
    table.push_back({source, device, name, reported, reported == in_profile ? "the same" : in_profile});
  }
  return table;
}

std::vector<std::string> verdict_lines(const Comparison& comparison, const Judgement& judgement) {
  std::vector<std::string> lines;
  lines.reserve(judgement.failures.size() + judgement.doubts.size());
  for (const std::string& failure : judgement.failures) lines.push_back("FAIL: " + failure);
  for (const std::string& doubt : judgement.doubts) lines.push_back("INCOMPLETE: " + doubt);
  if (!lines.empty()) return lines;
  if (judgement.gate) {
    lines.push_back(fmt::format("pass: the {} error of every sweep is within {:.3g}%",
                                name_of(judgement.gate->statistic), 100 * judgement.gate->tolerance));
  }
  if (comparison.judges_outcomes) lines.emplace_back("pass: the model allows every outcome that was seen");
  return lines;
}

}  // namespace verbcheck::analysis
