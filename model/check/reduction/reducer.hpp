// Finds persistent sets: enabled moves with which everything commutes that can happen before one of them
// does. The argument for its soundness is in docs/checker.md.
#pragma once

#include "model/check/reduction/entry_order.hpp"

namespace verbcheck::model {

// A WRITE can complete before it is placed, so a loop of them has states without end, along which the
// placements could be put off for ever. So a node with a backlog has no say in a reduced set, and its states
// are explored last.
inline bool has_backlog(const QueuePair& pair) { return pair.requests.size() > pair.slots_used + 32; }

struct PersistentSet {
  std::vector<Move> moves;
  // If there is only one move, these must be made right after it: the arrival of its store in GPU memory, or
  // the handler of its entry. They violate nothing.
  Schedule sequel;
};

class Reducer {
 public:
  // Finds a single move that can be made with no alternative explored, if a quick look does. Calls that
  // follow one execution are faster, since moves that were refused before are then tried last.
  bool find_safe_move(const Execution& state, const EnabledMoves& enabled, PersistentSet& set);
  void forget_refusals() { refused_.clear(); }

  // Finds the smallest set that a thorough look does, without the `violating` moves. False if that is all
  // moves.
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
