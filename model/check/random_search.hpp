// Seeded executions, for programs too large to exhaust. As in PCT (Burckhardt and others, ASPLOS 2010), each
// thread and each stage of each queue has a random priority that changes at a few random points, so that one
// of them is often held back for long: rare orders come up far more often than by uniform choice.
#pragma once

#include <random>
#include <unordered_map>

#include "verbcheck/model/check/expander.hpp"
#include "verbcheck/model/check/referee.hpp"

namespace verbcheck::model {

class RandomWalker {
 public:
  RandomWalker(const Execution& start, const SearchOptions& options, Referee& referee, Coverage* coverage)
      : start_(start), options_(options), referee_(referee), coverage_(coverage), state_(start) {}

  // The same seed and run give the same execution.
  void walk(std::uint64_t run, std::uint64_t most_steps);
  std::uint64_t steps() const { return steps_; }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool goes_on();
  bool is_trapped();
  Move pick();
  std::uint64_t& priority_of(std::uint64_t lane);
  Move some_lines_of(const Event& event);

  const Execution& start_;
  const SearchOptions& options_;
  Referee& referee_;
  Coverage* coverage_;
  std::uint64_t steps_ = 0;

  Execution state_;
  Schedule schedule_;
  Menu menu_;
  Reducer reducer_;
  Fingerprint print_;
  std::mt19937_64 random_;
  std::unordered_map<std::uint64_t, std::uint64_t> priorities_;
  std::uint64_t lowest_priority_ = 0;
  std::uint64_t picks_between_changes_ = 0;
  std::uint64_t picks_between_faults_ = 0;
  StateHash remembered_;
  std::size_t next_look_ = 0;
  std::vector<Move> lines_;
};

Progress search_randomly(const Execution& start, const SearchOptions& options, Referee& referee);

}  // namespace verbcheck::model
