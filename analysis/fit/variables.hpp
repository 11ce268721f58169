// The unknowns of a fit.
#pragma once

#include <span>

#include "analysis/fit/least_squares.hpp"
#include "analysis/fit/samples.hpp"

namespace verbcheck::analysis {

// Costs that are scaled together, since benchmarks show only their sum. Its setting is that sum, as a time.
struct Variable {
  std::vector<const model::CostInfo*> costs;
  Vector shares;
  double usual = 0;  // In the base profile, which is the prior of the fit.
  double scale = 0;  // `usual`, or where that is 0, the size that such a cost tends to have.
  double guess = 0;  // Where the fit starts. Above 0.
};

// Whether the profile has the cost from a document or a device, so that it is not to be fitted.
bool is_known(const model::Profile& profile, const model::CostInfo& cost);

// The size that a cost tends to have, as a time, for one that is 0.
double scale_of(const model::CostInfo& cost);

// The most that one direction of the link was seen to carry, in Gb/s.
double highest_bandwidth(std::span<const Sample> samples);

// The variables on which the samples can depend.
std::vector<Variable> variables_for(std::span<const Sample> samples, const model::Profile& base);

model::Costs with_settings(model::Costs costs, std::span<const Variable> variables, const Vector& settings);

}  // namespace verbcheck::analysis
