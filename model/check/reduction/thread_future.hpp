#pragma once

#include "model/check/reduction/nic_future.hpp"

namespace verbcheck::model {

// How far the threads are followed beyond the steps at which they now wait.
struct Budget {
  std::size_t steps = 0;
  ThreadId only = no_thread;  // If set, the others get no steps.

  bool allows(ThreadId thread) const { return steps > 0 && (only == no_thread || only == thread); }
};

// Adds to a Future what the threads that are not held may do. It runs their real code on every reply that the
// future makes possible. Where a reply is unknown, or the budget is spent, it adds all that the rest of the
// thread's code may access.
class ThreadFuture {
 public:
  void start(const Execution& state, const EnabledMoves& enabled, const Held& held, Budget budget,
             NicFuture& nic, Future& future);
  // Goes on until nothing is added, or something conflicts.
  void settle();
  // This thread on Arm need not be followed once it has acquired something late.
  void stop_at_acquire(ThreadId thread) { sole_reader_ = thread; }
  // The thread, if any, in the rest of whose code the conflict was found. Following it further may rule that
  // out.
  ThreadId suspect() const { return suspect_; }

 private:
  struct Taken {
    bool is_signal;
    bool is_unread;  // The thread has taken some future entry without looking which.
    std::uint32_t source;
    std::uint32_t count;

    bool operator==(const Taken&) const = default;
  };

  // A place that a thread may get to.
  struct Waypoint {
    ThreadId thread{};
    ThreadState state;
    InlineList<Taken, 2> taken;
    std::uint64_t taken_entries = 0;  // Of Future::entries.
    // Posts and signals so far. This keeps a loop that posts from being taken for a cycle.
    std::uint32_t contributions = 0;
    bool has_loaded_late = false;

    Taken taken_from(bool is_signal, std::uint32_t source) const;
    Taken& take(bool is_signal, std::uint32_t source);
    bool operator==(const Waypoint&) const = default;
  };

  struct Progress {
    std::uint64_t hash;
    std::uint32_t next_in_bucket;  // Its index plus one; 0 for none.
    std::uint32_t seen_version;
    std::size_t seen_values = 0;  // Of a load.
    bool is_done = false;         // No addition to the future could take it anywhere new.
  };

  class Stepper;

  // thread_steps.cpp
  bool step(std::size_t index);

  // thread_future.cpp
  void note_queued_stores(ThreadId thread);
  void note_held_stores();
  void note_steps_besides();
  void reach(Waypoint& waypoint);
  void note_may_access(ThreadId thread, const ThreadState& state);
  void note_life_cycle(ThreadId thread, const MayAccess& access);
  void note_cpu_read(ThreadId thread, BufferId buffer, Span span);
  void note_cpu_store(ThreadId thread, PossibleStore store, bool may_pass);
  void note_receive(QpId qp, std::optional<SrqId> srq, std::span<const MayAccess::Range> ranges,
                    const ReceiveRequest* request);
  const Event* held_drain(ThreadId thread) const;
  bool holds_back_stores(ThreadId thread) const;
  bool is_sole_taker(ThreadId thread, CqId cq) const;

  const Execution* state_ = nullptr;
  const EnabledMoves* enabled_ = nullptr;
  const Held* held_ = nullptr;
  NicFuture* nic_ = nullptr;
  Future* future_ = nullptr;
  ThreadId sole_reader_ = no_thread;
  ThreadId suspect_ = no_thread;
  Budget budget_;
  std::vector<Waypoint> waypoints_;
  std::vector<Progress> progress_;
  std::array<std::uint32_t, 1024> buckets_{};  // The last waypoint of each, plus one.
  std::vector<std::pair<ThreadId, const MayAccess*>> entered_;
  std::vector<PossibleValue> values_;
  Operation operation_;
};

inline PossibleStore store_of(const op::Store& store) {
  return {store.at.buffer, span_of(store.at, store.size), PossibleStore::Content::word,
          aligned_word(store.pattern, store.at.offset)};
}

}  // namespace verbcheck::model
