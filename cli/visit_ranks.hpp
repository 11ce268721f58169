// What the ranks of `visit` learn of each other before they start.
#pragma once

#include "cli/visit_benchmarks.hpp"
#include "real/probe.hpp"

namespace verbcheck::cli {

struct Survey {
  // This rank's number in the runs. Rank 0 keeps its own. Ranks on other machines come next, then those on
  // other ports, since a launcher may fill one machine before the next.
  std::size_t place = 0;
  // The rest is about the two ends of the benchmarks.
  bool is_loopback = false;  // They share one port.
  std::string profile;       // A shipped profile of their kind of device.
  BenchmarkLimits limits;
};

// All ranks call it, each with its own probe. Throws EnvironmentError.
Survey survey_ranks(const Arguments& arguments, const real::Probe& probe, std::int64_t most_iterations);

}  // namespace verbcheck::cli
