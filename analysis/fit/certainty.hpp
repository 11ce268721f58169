// How well the samples determine each value. Every cost that is not known counts as uncertain, fitted or not,
// so that no value looks certain only because another was kept fixed.
#pragma once

#include "analysis/calibration.hpp"
#include "analysis/fit/variables.hpp"

namespace verbcheck::analysis {

class Certainty {
 public:
  // `profile` has the fitted costs, and the origins from before the fit.
  Certainty(std::span<const Sample> samples, const model::Profile& profile, const Simulator& simulator);

  Estimate of_cost(const model::CostInfo& cost) const;

  // Of what the profile gives for a row that need not have been measured.
  Estimate of_figure(std::string name, Sample sample) const;

 private:
  // The sensitivity of the row's time to each cost: the relative change for a doubling.
  Eigen::VectorXd response_of(Sample sample, std::span<const std::size_t> costs) const;
  void settle(const Eigen::VectorXd& response, Estimate& estimate) const;
  std::string rivals_of(std::size_t index) const;

  const model::Profile& profile_;
  const Simulator& simulator_;
  std::vector<const model::CostInfo*> costs_;  // Those that are uncertain.
  std::vector<std::size_t> every_cost_;        // Their indexes.
  Matrix responses_;                           // A row for each sample.
  Matrix if_exact_;                            // The covariance if the rows had next to no noise.
  Matrix as_measured_;
};

}  // namespace verbcheck::analysis
