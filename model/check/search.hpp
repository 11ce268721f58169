// Explores the executions of a program that a device allows.
#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "model/host/move.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::model {

struct Counterexample {
  Violation violation;
  Schedule schedule;
};

struct Findings {
  std::vector<Counterexample> counterexamples;  // At most one of each kind.
  std::set<Outcome> outcomes;
};

struct Progress {
  std::uint64_t states = 0;
  std::uint64_t open_states = 0;  // Found, and not yet explored.
  std::uint64_t steps = 0;
  std::uint64_t random_runs = 0;
  Nanoseconds elapsed{};
};

struct SearchOptions {
  // Asked after each new finding, by one job at a time. Unset, the search stops at the first violation.
  std::function<bool(const Findings&)> enough;
  bool reduce = true;
  bool scout = true;  // A long reduced search now and then tries a few random executions.
  bool shrink = true;
  unsigned jobs = 1;
  std::uint64_t random_runs = 0;  // If not 0, that many seeded executions take the place of the full search.
  std::uint64_t seed = 0;

  std::optional<Nanoseconds> time_limit;
  std::optional<ByteCount> memory_limit;  // By default, most of what the machine has free.
  std::optional<std::uint64_t> state_limit;
  const std::atomic<bool>* interrupted = nullptr;
  std::function<void(const Progress&)> on_progress;  // A few times a second.
};

struct SearchResult {
  Findings findings;
  bool exhaustive = false;
  std::optional<std::string> cut_off;  // Why it stopped, unless it was exhaustive or had found enough.
  Progress covered;
  double collision_chance = 0;   // The chance that two different states had the same hash.
  std::vector<Remark> warnings;  // With unreached steps, if it was exhaustive and found no violation.
  bool has_wide_race = false;    // See omissions.hpp.
  // For an exhaustive pass: what the program touches and the model leaves out.
  std::vector<std::string> not_modelled;
};

// If Program::next throws for bad input, so does this.
SearchResult search(const Program& program, const DeviceTraits& device, const SearchOptions& options);

}  // namespace verbcheck::model
