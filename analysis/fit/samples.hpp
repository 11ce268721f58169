// Rows and costs in the terms of the fit. Both become times, since simulated time is then piecewise linear.
#pragma once

#include "analysis/prediction.hpp"

namespace verbcheck::analysis {

// A latency, or the inverse of a bandwidth.
inline double time_like(double value, Metric metric) { return metric == Metric::latency ? value : 1 / value; }

// The same for a cost. A bandwidth of 0 has no limit, and so takes no time.
double time_like(const model::Costs& costs, const model::CostInfo& cost);
void set_time_like(model::Costs& costs, const model::CostInfo& cost, double time);

const model::CostInfo& cost_named(std::string_view name);
std::string origin_key(const model::CostInfo& cost);

// What a profile records of a cost that changed no simulated row.
inline constexpr std::string_view no_row_depends = "no row depends on it";

struct Sample {
  const Sweep* sweep = nullptr;
  const Row* row = nullptr;

  double measured() const { return time_like(row->value, sweep->metric); }
};

// Simulates samples on the device that is being fitted.
struct Simulator {
  const DeviceTraits& device;
  const Simulate& simulate;

  double time_of(Sample sample, const model::Costs& costs) const;
};

}  // namespace verbcheck::analysis
