#pragma once

#include <map>
#include <string>
#include <vector>

#include "measures.hpp"
#include "program.hpp"

namespace verbcheck {

// Something to tell the user about a step.
struct Remark {
  Site site = Site::none;
  std::string message;

  bool operator==(const Remark&) const = default;
};

// What every backend reports of a run and its repeats. The first violation ends them.
struct RunResult {
  std::optional<Violation> violation;
  std::optional<std::string> cut_off;  // Why it stopped early, without a verdict: a time limit, Ctrl-C.
  std::vector<Remark> waiting;         // After a deadlock or a cut-off: where each unfinished thread stands.
  std::vector<Remark> warnings;
  std::map<Outcome, std::uint64_t> outcome_counts;
  std::uint64_t runs = 0;      // Those that came to an end.
  Nanoseconds time{};          // Of one run: the mean.
  std::uint64_t requests = 0;  // Posted to send queues in one run: the last.
  std::vector<Measure> measures;
};

}  // namespace verbcheck
