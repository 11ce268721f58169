// One state of a program on the simulated machine. Copying it forks the execution.
#pragma once

#include "model/host/look_ahead.hpp"
#include "model/host/symbolic_clock.hpp"
#include "transport/run_result.hpp"

namespace verbcheck::model {

class Execution {
 public:
  // The program and the traits must outlive the execution and its copies.
  Execution(const Program& program, const DeviceTraits& traits, Coverage* coverage = nullptr);

  const Program& program() const { return *program_; }
  const Machine& machine() const { return machine_; }
  const Device& device() const { return machine_.device(); }
  std::size_t thread_count() const { return threads_.size(); }
  const ThreadState& state(ThreadId thread) const { return threads_[index_of(thread)]; }
  const SearchClock& clock() const { return clock_; }
  Site site(ThreadId thread) const { return program_->site(thread, state(thread)); }

  // It has not ended, and its node is alive.
  bool is_running(ThreadId thread) const {
    return !state(thread).ended() && !device().is_dead(machine_.node_of(thread));
  }
  bool threads_have_ended() const;
  void next(ThreadId thread, Operation& operation) const { program_->next(thread, state(thread), operation); }

  // Performs `operation`, which must be the thread's next, and unless it is blocked runs the thread on to the
  // one after. Throws Violation.
  Reply step(const ThreadStep& step, const Operation& operation, Coverage* coverage = nullptr);
  // Runs the thread on with a reply of the scheduler's own, such as the time for ReadClock.
  void resume(ThreadId thread, const Reply& reply, Coverage* coverage = nullptr);
  // The event must be allowed. Throws Violation.
  void happen(const Event& event) {
    if (symbolic_clock_) check_times(event);
    machine_.perform(event);
    if (machine_.has_weak_threads()) settle_weak_threads(event);
  }
  // Saves memory for a scheduler whose loads always see the latest stores.
  void forgo_stale_loads();
  // These are `step` and `happen` for such a scheduler, if it hashes no state, has no symbolic clock and asks
  // only for steps that are not blocked.
  Reply step_plainly(ThreadId thread, const op::Poll& poll);
  Reply step_plainly(ThreadId thread, const op::PostSend& post);
  [[gnu::always_inline]] void happen_plainly(const QueuePair& pair, const Request& request,
                                             const Event& event) {
    machine_.perform(pair, request, event);
  }
  // For its traces, this allows what the first release did and hardware does not: on Arm nothing keeps a load
  // from being stale, faults of links touch requests inside one NIC, a datagram that is too long fails its
  // receive, and no time passes by itself.
  void use_first_release_rules() {
    machine_.use_first_release_rules();
    is_clock_frozen_ = true;
  }
  // For a program with symbolic time, before the first move. Moves can then throw what the clock throws.
  void use_symbolic_clock(const SymbolicClock& clock) { symbolic_clock_ = clock; }
  // Whether a search should try several values of ThreadStep::choice at ReadClock.
  bool samples_clock() const { return !symbolic_clock_ && !is_clock_frozen_; }
  // False for a result that a comparison of symbolic times cannot have.
  bool allows_choice(const Operation& operation, std::uint64_t choice) const;
  // A thread has made a promise that only a later store of another can justify. Until the thread has
  // fulfilled it, the execution may not be a real one, so a violation or a deadlock does not count. After a
  // move has thrown a Violation, this tells whether that one counts.
  bool is_speculative() const { return machine_.is_speculating(); }
  // Clears bytes that nothing will ever read, so that states which differ only in them become equal.
  void forget(const Extent& extent) { machine_.forget(extent); }

  // If the first is true, get the thread's steps from the second, and not from Machine::is_blocked and
  // Machine::choices. The list leaves out the parts of a copy.
  bool has_weak_steps(ThreadId thread, const Operation& operation) const;
  void list_weak_steps(ThreadId thread, const Operation& operation, std::vector<ThreadStep>& steps) const;
  // What a weak thread may promise, by ThreadStep::choice.
  std::vector<LookAhead::Offer> offers(ThreadId thread, const Operation& operation) const;

  // See LookAhead::consulted.
  std::optional<Machine::Extents> consulted_for_offers(ThreadId thread, const Operation& operation) const {
    return look_ahead(thread).consulted(operation);
  }

  // Checks a move that comes from a stored schedule.
  bool allows(const Move& move) const;
  void apply(const Move& move, Coverage* coverage = nullptr);

  // Once the threads have ended and only optional events are left. Throws Violation.
  Outcome finish(std::vector<Extent>* loaded = nullptr) const;
  // The requests that, at the end, still wait for a receive or a peer.
  std::vector<Remark> stranded_requests() const;
  // What each running thread is waiting for.
  std::vector<Remark> waiting_threads() const;
  // The violation to report if no execution ends from here.
  Violation deadlock() const;

  // `print` is scratch space, which callers keep to save allocations.
  StateHash hash(Fingerprint& print) const;
  void describe(ThreadId thread, const ThreadState& own, Fingerprint& print) const;

 private:
  template <class Perform>
  Reply perform_at_site(ThreadId thread, Perform perform);
  void keep_time(const ThreadStep& step, const Operation& operation, Reply& reply) {
    if (symbolic_clock_) return keep_symbolic_time(step, operation, reply);
    if (std::holds_alternative<op::ReadClock>(operation)) {
      clock_.now = static_cast<std::int64_t>(step.choice);
      has_read_clock_ = true;
    } else if (clock_.published != clock_.now && program_->publishes_time(step.thread, state(step.thread))) {
      clock_.published = clock_.now;
    }
  }
  void keep_symbolic_time(const ThreadStep& step, const Operation& operation, Reply& reply);
  std::int64_t read_symbolic_clock(ThreadId reader, SymbolicClock& clock);
  void check_times(const Event& event) const;
  Outcome finish_at_all_times(const SymbolicClock& clock) const;
  void describe_threads(Fingerprint& print) const;
  bool allows_part(const ThreadStep& step, const Operation& operation) const;

  // weak_steps.cpp
  LookAhead look_ahead(ThreadId thread) const { return {*program_, machine_, thread, state(thread)}; }
  OperandDependencies operands_of(ThreadId thread) const;
  std::uint64_t count_choices(const ThreadStep& step, const Operation& operation) const;
  bool allows_weakly(const ThreadStep& step, const Operation& operation) const;
  Reply step_weakly(const ThreadStep& step, const Operation& operation, Coverage* coverage);
  void settle_weak_threads();
  void settle_weak_threads(const Event& event);

  const Program* program_;
  Machine machine_;
  std::vector<ThreadState> threads_;
  SearchClock clock_;
  bool has_read_clock_ = false;
  bool is_clock_frozen_ = false;
  std::optional<SymbolicClock> symbolic_clock_;  // If set, `clock_` is not used.
};

}  // namespace verbcheck::model
