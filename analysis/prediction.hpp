// What a profile gives for a measured row, from runs that are no longer than they need to be.
#pragma once

#include <functional>

#include "analysis/measurements.hpp"
#include "model/profiles/profile.hpp"
#include "transport/measures.hpp"

namespace verbcheck::analysis {

struct Job {
  std::string scenario;
  // Empty for a benchmark, which has only one. Its `device_` parameters then take the simulated profile's
  // values. A result of our own names its measure, and has recorded those parameters.
  std::string measure;
  Parameters parameters;
};

struct Timing {
  Measure measure;
  std::string bottleneck;        // Its kind: "thread", "pcie".
  bool is_window_bound = false;  // More requests in flight would have made it faster.
};

// The user has asked for the work to end. what() says how.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Runs a scenario in simulated time. Throws InputError if the device cannot run it to its end, or Stopped.
using Simulate = std::function<Timing(const Job&, const DeviceTraits&, const model::Costs&)>;

struct Prediction {
  double value = 0;  // In the unit of the sweep's metric.
  std::string bottleneck;
};

// Whether it imitates one of benchmarks() between two hosts, and so takes the parameters that Setting names.
bool is_benchmark_scenario(std::string_view scenario);

// Whether its messages go through a library, and so depend on `eager_limit` and `rendezvous`.
bool uses_library(const Sweep& sweep);

// The parameters, brought within the device's limits.
Parameters within_limits(const Sweep& sweep, Parameters parameters, const DeviceTraits& device);

// Jitter is left out. Throws InputError at the row.
Prediction predict(const Sweep& sweep, const Row& row, const DeviceTraits& device, const model::Costs& costs,
                   const Simulate& simulate);

}  // namespace verbcheck::analysis
