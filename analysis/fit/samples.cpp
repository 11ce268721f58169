#include "analysis/fit/samples.hpp"

#include <algorithm>

namespace verbcheck::analysis {
namespace {

double flipped(double value, const model::CostInfo& cost) {
  return cost.unit == model::CostUnit::bandwidth && value > 0 ? 1 / value : value;
}

}  // namespace

double time_like(const model::Costs& costs, const model::CostInfo& cost) {
  return flipped(costs.*cost.member, cost);
}

void set_time_like(model::Costs& costs, const model::CostInfo& cost, double time) {
  costs.*cost.member = flipped(time, cost);
}

const model::CostInfo& cost_named(std::string_view name) {
  const auto found = std::ranges::find(model::cost_table(), name, &model::CostInfo::name);
  if (found == model::cost_table().end()) throw std::logic_error("there is no cost " + std::string(name));
  return *found;
}

std::string origin_key(const model::CostInfo& cost) { return "costs." + std::string(cost.name); }

double Simulator::time_of(Sample sample, const model::Costs& costs) const {
  return time_like(predict(*sample.sweep, *sample.row, device, costs, simulate).value, sample.sweep->metric);
}

}  // namespace verbcheck::analysis
