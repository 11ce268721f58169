#pragma once

#include "model/check/reduction/thread_future.hpp"

namespace verbcheck::model {

// Works out an upper bound on all that can happen while some moves are held back.
class FutureAnalysis {
 public:
  // The index of a held move with which something in that future conflicts, or Future::every_move. The
  // threads are followed for `budget` steps.
  std::optional<std::uint32_t> find_conflict(const Execution& state, const EnabledMoves& enabled,
                                             const Held& held, std::size_t budget);

  // The same for conflicts of the caller's own. `waking` are stores to count as possible besides.
  bool is_free_of(const Footprint& footprint, const Execution& state, const EnabledMoves& enabled,
                  const Held& held, std::span<const PossibleStore> waking);

  // After a search for conflicts that has found none.
  const Future& future() const { return future_; }

 private:
  void work_out(const Execution& state, const EnabledMoves& enabled, const Held& held, std::size_t budget);
  void go_past(const Execution& state, const Held& held);

  Footprint footprint_;
  Footprint stale_loads_;
  Future future_;
  NicFuture nic_;
  ThreadFuture threads_;
};

}  // namespace verbcheck::model
