// How large the errors of a comparison are, and whether it passes.
#pragma once

#include <span>

#include "analysis/comparison.hpp"

namespace verbcheck::analysis {

enum class Statistic : std::uint8_t { median, p90, max };
Spellings spellings(Statistic);

// Statistics of absolute errors. The 90th percentile is by nearest rank, so it is the error of one row.
struct Errors {
  std::size_t rows = 0;
  double median = 0;
  double p90 = 0;
  double max = 0;

  double of(Statistic statistic) const;
};

Errors errors_among(std::vector<double> errors);

// With `only`, of the rows of that standing.
Errors errors_of(std::span<const ComparedRow> rows, std::optional<Standing> only = std::nullopt);

// Each sweep must keep its statistic within the tolerance, so that good files cannot hide a bad one.
struct Gate {
  double tolerance = 0;
  Statistic statistic = Statistic::max;

  // Why the sweep fails, if it does.
  std::optional<std::string> objection(const ComparedSweep& sweep) const;
};

struct Judgement {
  std::optional<Gate> gate;
  std::vector<std::string> failures;
  std::vector<std::string> doubts;  // What these files cannot settle.
};

// A forbidden outcome always fails. Under a gate, so does a row that was left out.
Judgement judge(const Comparison& comparison, std::optional<Gate> gate);

// "4.2%", and with a sign "+4.2%".
std::string percent(double fraction);
std::string signed_percent(double fraction);

}  // namespace verbcheck::analysis
