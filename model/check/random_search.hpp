// Seeded executions, for programs too large to exhaust. As in PCT (Burckhardt and others, ASPLOS 2010), each
// thread and each stage of each queue has a random priority that changes at a few random points, so that one
// of them is often held back for long: rare orders come up far more often than by uniform choice.
#pragma once

#include <random>
#include <unordered_map>

#include "model/check/expander.hpp"
#include "model/check/search_monitor.hpp"

namespace verbcheck::model {

class RandomWalker {
 public:
  RandomWalker(const Execution& start, const SearchOptions& options, SearchMonitor& monitor,
               Coverage* coverage)
      : start_(start), options_(options), monitor_(monitor), coverage_(coverage), state_(start) {}

  // The same seed and run give the same execution.
  void walk(std::uint64_t run, std::uint64_t most_steps);
  std::uint64_t steps() const { return steps_; }
  std::uint64_t all_steps() const { return steps_ + steps_in_looks_; }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool goes_on();
  bool is_trapped();
  Move pick();
  bool is_late(const Event& event);
  std::uint64_t& priority_of(std::uint64_t lane);
  Move some_lines_of(const Event& event);

  const Execution& start_;
  const SearchOptions& options_;
  SearchMonitor& monitor_;
  Coverage* coverage_;
  std::uint64_t steps_ = 0;

  Execution state_;
  Schedule schedule_;
  EnabledMoves enabled_;
  Reducer reducer_;
  PersistentSet safe_;
  Fingerprint print_;
  std::mt19937_64 random_;
  std::unordered_map<std::uint64_t, std::uint64_t> priorities_;
  std::uint64_t lowest_priority_ = 0;
  std::uint64_t picks_between_changes_ = 0;
  std::uint64_t picks_between_faults_ = 0;
  std::optional<std::uint32_t> late_qp_;  // This queue pair's messages are placed last.
  StateHash remembered_;
  std::size_t next_look_ = 0;
  std::uint64_t deadlock_test_steps_ = 0;
  std::uint64_t steps_in_looks_ = 0;
  std::vector<Move> lines_;
};

// The random executions that run beside a full search. A depth-first search can stay in a huge part of the
// states, and miss a bug that a random execution finds quickly.
class RandomShare {
 public:
  RandomShare(const Execution& start, const SearchOptions& options, SearchMonitor& monitor)
      : options_(options), monitor_(monitor), walker_(start, options, monitor, nullptr) {}

  // Each takes the number of steps of the full search so far. The first runs until random steps are a few
  // percent of those.
  void keep_up_with_steps(std::uint64_t steps) { walk_until(steps / 32, steps); }
  // A search that has gone on for some seconds may never end, so from then on a third of the time is random.
  void keep_up_with_time(std::uint64_t steps);
  // Call this when the search has reached its limit on states or memory.
  void take_last_turn(std::uint64_t steps) { walk_until(walker_.all_steps() + steps / 4, steps); }

  std::uint64_t runs() const { return runs_; }

 private:
  bool goes_on() const { return options_.reduce && options_.scout && !monitor_.is_over(); }
  void walk_until(std::uint64_t own_steps, std::uint64_t steps);
  void walk(std::uint64_t steps);

  const SearchOptions& options_;
  SearchMonitor& monitor_;
  RandomWalker walker_;
  std::uint64_t runs_ = 0;
  Nanoseconds spent_{};
};

Progress search_randomly(const Execution& start, const SearchOptions& options, SearchMonitor& monitor);

}  // namespace verbcheck::model
