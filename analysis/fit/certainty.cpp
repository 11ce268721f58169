#include "analysis/fit/certainty.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/judgement.hpp"
#include "files/spelling.hpp"

namespace verbcheck::analysis {
namespace {

constexpr double nudge = 2e-3;
constexpr double least_response = 1e-6;

// A value is determined if nearly exact rows would fix it to 1%, and the scatter of the real ones leaves 10%.
constexpr double least_noise = 1e-3;
constexpr double most_doubt_if_exact = 0.01;
constexpr double most_doubt = 0.1;

// A few rows can be met exactly by chance, and then say nothing of the scatter.
constexpr std::size_t rows_that_show_scatter = 12;
constexpr double usual_noise = 0.02;
constexpr double deviations_per_median = 1.48;

double deviation(const Matrix& covariance, const Eigen::VectorXd& response) {
  return std::sqrt(std::max(response.dot(covariance.lazyProduct(response)), 0.0));
}

bool is_continuous(const model::CostInfo& cost) {
  return cost.unit != model::CostUnit::bytes && cost.unit != model::CostUnit::count && cost.name != "jitter";
}

// The ends and the middle of its rows: together they depend on every cost that the sweep does.
std::vector<Sample> probes_among(std::span<const Sample> samples, const Sweep* sweep) {
  std::vector<Sample> own;
  std::ranges::copy_if(samples, std::back_inserter(own),
                       [&](Sample sample) { return sample.sweep == sweep; });
  std::ranges::stable_sort(own, {}, [](Sample sample) { return sample.row->size; });
  if (own.size() <= 3) return own;
  return {own.front(), own[own.size() / 2], own.back()};
}

}  // namespace

Certainty::Certainty(std::span<const Sample> samples, const model::Profile& profile,
                     const Simulator& simulator)
    : profile_(profile), simulator_(simulator) {
  for (const model::CostInfo& cost : model::cost_table()) {
    if (!is_continuous(cost) || is_known(profile, cost)) continue;
    every_cost_.push_back(costs_.size());
    costs_.push_back(&cost);
  }
  std::map<const Sweep*, std::set<std::size_t>> felt;
  std::vector<double> errors;
  responses_.resize(samples.size(), costs_.size());
  for (const Sample& sample : samples) {
    const auto [entry, is_new] = felt.try_emplace(sample.sweep);
    for (const Sample& probe : is_new ? probes_among(samples, sample.sweep) : std::vector<Sample>{}) {
      std::vector<std::size_t> unfelt;
      std::ranges::set_difference(every_cost_, entry->second, std::back_inserter(unfelt));
      const Eigen::VectorXd response = response_of(probe, unfelt);
      std::ranges::copy_if(every_cost_, std::inserter(entry->second, entry->second.end()),
                           [&](std::size_t i) { return response[i] != 0; });
    }
    responses_.row(&sample - samples.data()) =
        response_of(sample, std::vector(entry->second.begin(), entry->second.end()));
    errors.push_back(std::log(simulator.time_of(sample, profile.costs) / sample.measured()));
  }
  const double scatter = deviations_per_median * errors_among(errors).median;
  const double noise = std::max(scatter, samples.size() < rows_that_show_scatter ? usual_noise : least_noise);
  if_exact_ = covariance_after(responses_, least_noise);
  as_measured_ = covariance_after(responses_, noise);
}

Eigen::VectorXd Certainty::response_of(Sample sample, std::span<const std::size_t> costs) const {
  const double time = simulator_.time_of(sample, profile_.costs);
  Eigen::VectorXd response = Eigen::VectorXd::Zero(costs_.size());
  for (const std::size_t i : costs) {
    model::Costs nudged = profile_.costs;
    const double setting = time_like(nudged, *costs_[i]);
    set_time_like(nudged, *costs_[i], setting + nudge * (setting > 0 ? setting : scale_of(*costs_[i])));
    const double change = (simulator_.time_of(sample, nudged) / time - 1) / nudge;
    if (std::abs(change) >= least_response) response[i] = change;
  }
  return response;
}

void Certainty::settle(const Eigen::VectorXd& response, Estimate& estimate) const {
  const double doubt = deviation(as_measured_, response);
  if (deviation(if_exact_, response) > most_doubt_if_exact) {
    estimate.remark = "these rows do not settle it";
  } else if (doubt > most_doubt) {
    estimate.remark = fmt::format("the scatter of the rows leaves it open by {:.0f}%", 100 * doubt);
  } else {
    estimate.is_determined = true;
    estimate.uncertainty = doubt;
  }
}

// The costs that can make up for a change in this one, the strongest first.
std::string Certainty::rivals_of(std::size_t index) const {
  constexpr double least_correlation = 0.1;
  constexpr std::size_t most_named = 3;
  const auto correlation = [&](std::size_t other) {
    return other == index ? 0
                          : std::abs(if_exact_(index, other)) /
                                std::sqrt(if_exact_(index, index) * if_exact_(other, other));
  };
  std::vector<std::size_t> order = every_cost_;
  std::ranges::stable_sort(order, std::greater{}, correlation);
  files::Names names;
  for (const std::size_t other : order) {
    if (names.size() < most_named && correlation(other) >= least_correlation)
      names.push_back(costs_[other]->name);
  }
  return files::listed(names, "and");
}

Estimate Certainty::of_cost(const model::CostInfo& cost) const {
  const std::size_t index = std::ranges::find(costs_, &cost) - costs_.begin();
  Estimate estimate{std::string(cost.name), profile_.costs.*cost.member,
                    cost.unit == model::CostUnit::bandwidth ? Unit::gigabits : Unit::ns};
  if (responses_.col(index).isZero(0)) {
    estimate.remark = no_row_depends;
  } else if (estimate.value == 0) {
    estimate.remark = "the rows need none of it";
  } else {
    const Eigen::VectorXd response = Eigen::VectorXd::Unit(costs_.size(), index);
    settle(response, estimate);
    const std::string rivals = deviation(if_exact_, response) > most_doubt_if_exact ? rivals_of(index) : "";
    if (!rivals.empty()) estimate.remark = "it trades off against " + rivals;
  }
  return estimate;
}

Estimate Certainty::of_figure(std::string name, Sample sample) const {
  const Metric metric = sample.sweep->metric;
  Estimate estimate{std::move(name), time_like(simulator_.time_of(sample, profile_.costs), metric),
                    unit_of(metric)};
  settle(response_of(sample, every_cost_), estimate);
  return estimate;
}

}  // namespace verbcheck::analysis
