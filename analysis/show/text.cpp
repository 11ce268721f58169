#include <fmt/core.h>

#include <algorithm>

#include "analysis/show/phrases.hpp"
#include "analysis/show/show.hpp"
#include "files/escape.hpp"
#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

std::string as_lines(const std::vector<std::string>& lines, std::string_view indent = "") {
  std::string text;
  for (const std::string& line : lines) text += fmt::format("{}{}\n", indent, line);
  return text;
}

// A blank line between those that are not empty.
std::string paragraphs(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text += text.empty() ? part : "\n" + part;
  }
  return files::printable(text);
}

std::string sweep_text(const ComparedSweep& sweep, bool with_rows) {
  return fmt::format("{}: {}\n", sweep.source, sweep.title) + as_lines(remark_lines(sweep), "  ") +
         (with_rows ? files::format_table(row_table(sweep), "  ") : "") +
         as_lines(error_lines(sweep.rows), "  ");
}

std::string total_text(const Comparison& comparison) {
  return comparison.sweeps.size() > 1 ? "In all:\n" + as_lines(error_lines(comparison.rows()), "  ") : "";
}

std::string estimates_text(std::string_view heading, const std::vector<Estimate>& estimates,
                           bool determined) {
  std::vector<files::Row> table;
  for (const Estimate& estimate : estimates) {
    if (estimate.is_determined != determined) continue;
    table.push_back({estimate.name, format_value(estimate.value), std::string(name_of(estimate.unit)),
                     determined ? "to within " + percent(estimate.uncertainty) : estimate.remark});
  }
  return table.empty() ? "" : fmt::format("{}\n{}", heading, files::format_table(table, "  "));
}

}  // namespace

std::string comparison_text(const Comparison& comparison, const Judgement& judgement) {
  std::vector<std::string> parts{
      fmt::format("Simulated: {}. Measured: {}.\n", comparison.simulated_name, comparison.measured_name)};
  for (const ComparedSweep& sweep : comparison.sweeps) parts.push_back(sweep_text(sweep, true));
  if (!comparison.outcomes.empty()) parts.push_back(files::format_table(outcome_table(comparison), "  "));
  if (!comparison.limits.empty()) parts.push_back(files::format_table(limit_table(comparison), "  "));
  parts.insert(parts.end(), {as_lines(notice_lines(comparison)), total_text(comparison),
                             as_lines(verdict_lines(comparison, judgement))});
  return paragraphs(parts);
}

std::string calibration_text(const Calibration& calibration) {
  const Comparison& comparison = calibration.comparison;
  std::vector<std::string> parts;
  parts.reserve(comparison.sweeps.size());
  for (const ComparedSweep& sweep : comparison.sweeps) parts.push_back(sweep_text(sweep, false));
  std::vector<Estimate> estimates = calibration.figures;
  estimates.insert(estimates.end(), calibration.costs.begin(), calibration.costs.end());
  parts.insert(parts.end(), {as_lines(notice_lines(comparison)), total_text(comparison),
                             estimates_text("Determined:", estimates, true),
                             estimates_text("Not determined:", estimates, false)});
  if (const auto sizes = calibration.eager_limit) {
    parts.push_back(fmt::format("The library switches to rendezvous between {} and {}.\n",
                                files::format_size(sizes->first), files::format_size(sizes->second)));
  }
  if (comparison.sweeps.empty())
    parts.emplace_back("No rows were given, so the profile has only the device's limits.\n");
  return paragraphs(parts);
}

}  // namespace verbcheck::analysis
