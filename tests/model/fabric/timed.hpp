// Times scenarios for the tests of the timed engine.
#pragma once

#include <boost/test/unit_test.hpp>

#include "harness/scenario.hpp"
#include "model/fabric/simulation.hpp"

namespace verbcheck::tests {

inline harness::Settings settings_of(const std::vector<std::string>& settings) {
  harness::Settings parsed;
  for (const std::string& setting : settings) parsed.push_back(harness::parse_setting(setting));
  return parsed;
}

inline harness::Scenario scenario_of(const std::string& text, const std::vector<std::string>& settings = {}) {
  return harness::load_scenario({{"test.yaml", "version: 1\n" + text}}, settings_of(settings));
}

inline harness::Scenario benchmark(const std::string& name, const std::vector<std::string>& settings = {}) {
  return harness::load_scenario("scenarios/benchmarks/" + name + ".yaml", settings_of(settings));
}

inline DeviceTraits any_device() {
  DeviceTraits device;
  device.features.add(Feature::mapped_windows);
  device.features.add(Feature::dma_ordering);
  return device;
}

inline model::Simulation any_end(const harness::Scenario& scenario,
                                 const model::SimulationOptions& options = {}) {
  return model::simulate(*scenario.program, any_device(), {}, options);
}

// The run must pass.
inline model::Simulation timed(const harness::Scenario& scenario, const model::Costs& costs = {},
                               const model::SimulationOptions& options = {}) {
  model::Simulation simulation = model::simulate(*scenario.program, any_device(), costs, options);
  if (const auto& violation = simulation.result.violation) BOOST_FAIL(violation->what());
  BOOST_REQUIRE(!simulation.result.cut_off);
  return simulation;
}

inline double latency(const model::Simulation& simulation, std::size_t measure = 0) {
  return simulation.result.measures.at(measure).latency_mean.count();
}

inline double gigabits(const model::Simulation& simulation, std::size_t measure = 0) {
  return simulation.result.measures.at(measure).gigabits_per_second();
}

inline const Outcome& outcome(const model::Simulation& simulation) {
  BOOST_REQUIRE_EQUAL(simulation.result.outcome_counts.size(), 1U);
  return simulation.result.outcome_counts.begin()->first;
}

// The default links, and these costs alone.
inline model::Costs only(std::initializer_list<std::pair<double model::Costs::*, double>> values) {
  model::Costs costs = model::wire_only({});
  for (const auto& [member, value] : values) costs.*member = value;
  return costs;
}

inline auto within(double percent) { return percent % boost::test_tools::tolerance(); }

}  // namespace verbcheck::tests
