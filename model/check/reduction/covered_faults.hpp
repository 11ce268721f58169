// A fault that comes a few moves later often leads to a state which those moves also reach after the earlier
// fault. The search from the earlier fault then finds all that follows from the later one, which is
// *covered*.
#pragma once

#include <unordered_set>

#include "model/check/reduction/symmetry.hpp"

namespace verbcheck::model {

// A fault of a link that takes one from the budget. Only such a fault covers another, or is covered.
bool is_counted_fault(const Execution& state, const Move& move);

// Orders the moves of a state for a search that explores the last successor first, so that it tends to meet a
// fault before those that it covers.
void order_for_covering(const Execution& state, std::vector<Move>& moves);

// The states, right after a fault, that a search need not explore. It keeps them as hashes, and may forget
// them.
class CoveredFaults {
 public:
  // `moves` are being made in `origin`, and `path`, which begins with one of them, leads to `reached`. For
  // each fault among them that is still possible there, finds the state to which the path leads after that
  // fault.
  void find(const Execution& origin, std::span<const Move> moves, const Schedule& path,
            const Execution& reached, SymmetricHasher& hasher);
  // Call this once those faults have been made, or are covered themselves. Until then, the states that `find`
  // has found do not count.
  void commit();
  bool covers(const Execution& after_fault, SymmetricHasher& hasher) const;

 private:
  std::unordered_set<StateHash, HashOfHash> covered_;
  std::vector<StateHash> found_;
  std::optional<Execution> copy_;
};

}  // namespace verbcheck::model
