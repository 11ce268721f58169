#include "analysis/judgement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "files/quantity.hpp"

namespace verbcheck::analysis {

Spellings spellings(Statistic) {
  static constexpr std::string_view names[] = {"median", "p90", "max"};
  return names;
}

double Errors::of(Statistic statistic) const {
  if (statistic == Statistic::median) return median;
  return statistic == Statistic::p90 ? p90 : max;
}

Errors errors_among(std::vector<double> errors) {
  if (errors.empty()) return {};
  for (double& error : errors) error = std::abs(error);
  std::ranges::sort(errors);
  const std::size_t count = errors.size();
  return {count, (errors[(count - 1) / 2] + errors[count / 2]) / 2, errors[(9 * count + 9) / 10 - 1],
          errors.back()};
}

Errors errors_of(std::span<const ComparedRow> rows, std::optional<Standing> only) {
  std::vector<double> errors;
  for (const ComparedRow& row : rows) {
    if (!only || row.standing == only) errors.push_back(row.error());
  }
  return errors_among(std::move(errors));
}

std::optional<std::string> Gate::objection(const ComparedSweep& sweep) const {
  const double error = errors_of(sweep.rows).of(statistic);
  if (error <= tolerance) return std::nullopt;
  std::string text = fmt::format("the {} error of {} is {:.3g}%, over the tolerance of {:.3g}%",
                                 name_of(statistic), name_of(sweep.metric), 100 * error, 100 * tolerance);
  if (statistic == Statistic::max) {
    const auto worst =
        std::ranges::max_element(sweep.rows, {}, [](auto& row) { return std::abs(row.error()); });
    text += ", at " + files::format_size(worst->size);
  }
  return text;
}

Judgement judge(const Comparison& comparison, std::optional<Gate> gate) {
  Judgement judgement{.gate = gate, .doubts = comparison.doubts};
  for (const ComparedOutcome& outcome : comparison.outcomes) {
    if (outcome.finding == Finding::forbidden) {
      judgement.failures.push_back(fmt::format("{} was seen, but the model forbids it", outcome.outcome));
    }
  }
  if (!gate) return judgement;

  for (const ComparedSweep& sweep : comparison.sweeps) {
    if (const auto objection = gate->objection(sweep)) {
      judgement.failures.push_back(fmt::format("{} ({}): {}", sweep.source, sweep.title, *objection));
    }
  }
  if (!comparison.unread.empty()) {
    judgement.failures.push_back(
        fmt::format("{} could not be compared", files::counted(comparison.unread.size(), "row")));
  }
  return judgement;
}

std::string percent(double fraction) { return fmt::format("{:.1f}%", 100 * fraction); }

std::string signed_percent(double fraction) {
  return fmt::format("{:+.1f}%", std::abs(fraction) < 5e-4 ? 0 : 100 * fraction);
}

}  // namespace verbcheck::analysis
