#pragma once

#include "verbcheck/model/check/reduction/nic_future.hpp"

namespace verbcheck::model {

// Enters in a ledger what the threads that are not held may do. It runs their real code on every reply that
// the ledger makes possible. Where a reply is unknown, or the budget is spent, it enters the thread's whole
// outlook from there.
class ThreadFuture {
 public:
  // `budget` is the number of steps to follow beyond those at which threads now wait.
  void work_out(const Execution& state, const Menu& menu, const Held& held, std::size_t budget,
                NicFuture& nic, Ledger& ledger);

 private:
  struct Taken {
    bool is_signal;
    std::uint32_t source;
    std::uint32_t count;

    bool operator==(const Taken&) const = default;
  };

  // A place that a thread may get to.
  struct Waypoint {
    ThreadId thread{};
    ThreadState state;
    InlineList<Taken, 2> taken;
    // Posts and signals so far. With it, a loop that adds to a count never seems to close.
    std::uint32_t contributions = 0;
    std::uint32_t seen_version = 0;
    bool is_done = false;  // No addition to the ledger could take it anywhere new.

    std::uint32_t taken_from(bool is_signal, std::uint32_t source) const;
    void take(bool is_signal, std::uint32_t source);
  };

  class Stepper;

  void note_queued_stores();
  bool step(const Waypoint& waypoint);
  void reach(Waypoint& waypoint);
  void note_outlook(ThreadId thread, const ThreadState& state);
  void note_cpu_store(ThreadId thread, const PossibleStore& store);
  void note_receive(QpId qp, std::optional<SrqId> srq, std::span<const Outlook::Range> ranges);
  bool is_fenced_off(ThreadId thread) const;
  bool has_rival_for(ThreadId thread, CqId cq) const;

  const Execution* state_ = nullptr;
  const Menu* menu_ = nullptr;
  const Held* held_ = nullptr;
  NicFuture* nic_ = nullptr;
  Ledger* ledger_ = nullptr;
  std::size_t budget_ = 0;
  std::vector<Waypoint> waypoints_;
  std::vector<std::uint64_t> hashes_;
  std::vector<std::pair<ThreadId, const Outlook*>> outlooks_;
  std::vector<std::uint64_t> values_;
  Operation operation_;
};

}  // namespace verbcheck::model
