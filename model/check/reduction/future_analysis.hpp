#pragma once

#include "model/check/reduction/thread_future.hpp"

namespace verbcheck::model {

// Works out an upper bound on all that can happen while some moves are held back.
class FutureAnalysis {
 public:
  // The index of a held move with which something in that future conflicts, or Future::every_move.
  std::optional<std::uint32_t> find_conflict(const Execution& state, const EnabledMoves& enabled,
                                             const Held& held, Budget budget);

  // Whether nothing in that future conflicts with `footprint`. The stores in `waking` count as possible too.
  bool is_free_of(const Footprint& footprint, const Execution& state, const EnabledMoves& enabled,
                  const Held& held, std::span<const PossibleStore> waking);

  // Valid after an analysis that found no conflict.
  const Future& future() const { return future_; }
  // Valid after an analysis that found one. See ThreadFuture::suspect.
  ThreadId suspect() const { return suspect_; }

 private:
  void work_out(const Execution& state, const EnabledMoves& enabled, const Held& held, Budget budget);
  void go_past(const Execution& state, const Held& held);

  ThreadId suspect_ = no_thread;
  Footprint footprint_;
  Footprint stale_loads_;
  Future future_;
  NicFuture nic_;
  ThreadFuture threads_;
};

}  // namespace verbcheck::model
