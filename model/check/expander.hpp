#pragma once

#include <memory>

#include "model/check/reduction/covered_faults.hpp"
#include "model/check/reduction/dead_bytes.hpp"
#include "model/check/reduction/reducer.hpp"
#include "model/check/reduction/symmetry.hpp"

namespace verbcheck::model {

using StatePointer = std::unique_ptr<Execution>;

// Finds the successors of a state. With reduction, a successor is one move followed by all moves that need no
// alternative (safe moves). The states in between are neither hashed nor kept. The same state always gives
// the same successors.
class Expander {
 public:
  // `moves` lead there from the state that is being expanded.
  class Listener {
   public:
    virtual ~Listener() = default;
    // The listener may move from `state`.
    virtual void reached(StatePointer& state, StateHash hash, bool is_optional, const Schedule& moves) = 0;
    virtual void violated(const Violation& violation, const Schedule& moves) = 0;
    virtual void ended(const Execution& state, const Outcome& outcome) = 0;
  };

  struct Summary {
    bool is_full = false;   // Every move was taken.
    bool ends = false;      // The execution ends here, or in a violation that needs no optional event.
    bool is_stuck = false;  // Some threads have not ended, and only optional moves are enabled.
  };

  Expander(bool reduce, Coverage* coverage, SymmetricHasher hasher = {})
      : reduce_(reduce), coverage_(coverage), hasher_(std::move(hasher)) {}

  Summary expand(const Execution& state, bool fully, Listener& listener);

  // Leaves out the faults that earlier ones cover. This is only for a search that explores every successor it
  // is given, and the successors of a state then depend on which states were expanded before.
  void skip_covered_faults() { skips_covered_faults_ = reduce_; }

  // For a listener that wants no more successors of this state.
  void abandon() { is_abandoned_ = true; }

  StateHash hash(const Execution& state) { return hasher_.hash(state); }
  StatePointer copy(const Execution& state);
  void recycle(StatePointer state);
  bool has_met_wide_race() const { return has_met_wide_race_; }
  std::uint64_t steps() const { return steps_; }

 private:
  void judge_end(const Execution& state, Listener& listener);
  bool take(const Execution& state, const Move& move, Listener& listener);
  void note_race(const Execution& state, const EnabledMoves& enabled, const Move& move);
  void make_sequel(const PersistentSet& set, Execution& state);
  void follow_safe_moves(const Execution& origin, Execution& state);

  bool reduce_;
  bool has_met_wide_race_ = false;
  bool is_abandoned_ = false;
  bool skips_covered_faults_ = false;
  Coverage* coverage_;
  SymmetricHasher hasher_;
  EnabledMoves enabled_;
  EnabledMoves later_enabled_;
  Reducer reducer_;
  DeadBytes dead_bytes_;
  CoveredFaults covered_faults_;
  PersistentSet choice_;
  PersistentSet safe_;
  std::vector<Move> violating_;
  Schedule path_;
  std::vector<StatePointer> spare_;
  std::uint64_t steps_ = 0;
};

inline constexpr std::uint64_t most_steps_for_deadlock = 1'000'000;

struct DeadlockTest {
  bool is_deadlocked = false;  // No execution ends from the state. False also if the steps ran out.
  std::uint64_t steps = 0;     // The cost of the test.
};

DeadlockTest test_for_deadlock(const Execution& state, std::uint64_t most_steps = most_steps_for_deadlock);

}  // namespace verbcheck::model
