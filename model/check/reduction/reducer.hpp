// Finds persistent sets. A set of enabled moves is persistent if it commutes with everything that can happen
// before one of its moves is made. docs/reduction.md has the argument for soundness.
#pragma once

#include "model/check/reduction/entry_order.hpp"

namespace verbcheck::model {

// A WRITE can complete before it is placed. So a loop of WRITEs has infinitely many states, in which the
// placements could be postponed for ever. The moves of a node with such a backlog therefore do not form a
// reduced set, and its states are explored last.
inline bool has_backlog(const QueuePair& pair) { return pair.requests.size() > pair.slots_used + 32; }

struct PersistentSet {
  std::vector<Move> moves;
  // If there is only one move, these must be made right after it: the arrival of its store in GPU memory, or
  // the handler of its entry. They violate nothing.
  Schedule sequel;
};

class Reducer {
 public:
  // The cheap test: finds a single move that is a persistent set. Successive calls along one execution are
  // faster, since moves that failed the test before are tried last.
  bool find_safe_move(const Execution& state, const EnabledMoves& enabled, PersistentSet& set);
  void forget_refusals() { refused_.clear(); }

  // The costly test: finds a small persistent set without the `violating` moves. False if only the set of all
  // moves is persistent.
  bool find_set(const Execution& state, const EnabledMoves& enabled, std::span<const Move> violating,
                PersistentSet& set);

 private:
  void start(const Execution& state, const EnabledMoves& enabled, std::span<const Move> violating);
  bool has_bystander(const Move& move, ThreadId suspect) const;
  bool has_choices(const Move& move) const;
  bool has_parts(ThreadId thread) const;
  void list_alternatives(const Move& move, std::vector<Move>& moves) const;
  std::optional<Move> private_step() const;

  // Single moves
  std::optional<Move> all_lines(const Move& move) const;
  Move first_line(const Move& move) const;
  std::optional<Event> line_under_load(const Event& run, ThreadId loader) const;
  bool find_lone_move(PersistentSet& set);
  bool find_lone_line(PersistentSet& set);
  bool find_first_entry(PersistentSet& set);
  bool is_alone(const Move& move, Budget budget, PersistentSet& set);
  bool is_indifferent_load(const ThreadStep& step, Budget budget);
  bool is_persistent(const Held& held, Budget budget) {
    return !analysis_.find_conflict(*state_, *enabled_, held, budget);
  }

  // Sets of several
  bool shrink_set(std::vector<Move>& set);
  bool drop_conflicting(std::vector<Move>& set, std::span<const Move> essential);
  bool narrow_lines(std::vector<Move>& set);

  const Execution* state_ = nullptr;
  const EnabledMoves* enabled_ = nullptr;
  Budget thorough_budget_;
  std::vector<Move> candidates_;
  std::vector<Move> faults_;
  std::vector<Move> refused_;
  std::vector<PossibleValue> values_;
  Footprint scratch_;
  FutureAnalysis analysis_;
  EntryOrder entry_order_;
};

}  // namespace verbcheck::model
