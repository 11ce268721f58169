// What the benchmarks of collectives have in common: ranks on nodes, and scenarios that begin with "coll-".
#pragma once

#include "analysis/measurements.hpp"

namespace verbcheck::analysis {

bool is_collective(std::string_view scenario);

// Whether a library ran it. A result of our own names its algorithm and its rates itself.
inline bool is_library_collective(const Sweep& sweep) {
  return sweep.measure.empty() && is_collective(sweep.scenario);
}

// What each rank must move, over the array of one: nccl-tests' ratio of bus bandwidth to algorithm bandwidth.
double bus_factor(std::string_view scenario, std::int64_t ranks);

// The least that one NIC must have sent for the row.
double bytes_from_each_nic(const Sweep& sweep, const Row& row);

struct Algorithm {
  std::string scenario;
  Parameters parameters;
};

// The algorithms among which a library would pick the fastest. Each uses the fewest nodes and NICs that give
// the same time. Throws InputError if one would be too large to simulate.
std::vector<Algorithm> algorithms_for(const Sweep& sweep, const Row& row);

}  // namespace verbcheck::analysis
