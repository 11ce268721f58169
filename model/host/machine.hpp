// All simulated nodes, apart from the code that runs on them: the transport's operations on the device's
// rules, CPUs, memory and the side channel. Time is the scheduler's: Compute and the measures do nothing
// here, and ReadClock replies with ThreadStep::choice.
#pragma once

#include "model/device/device.hpp"
#include "model/host/cpu.hpp"
#include "model/host/move.hpp"
#include "transport/may_access.hpp"

namespace verbcheck::model {

// The dependencies that go into a step on Arm, and the one that comes out of it.
struct Tracking {
  OperandDependencies operands;
  bool is_passed = false;  // In a look-ahead: a promise passes it, so what it loads is not known yet.
  Dependency reply;
};

class Machine {
 public:
  using Extents = InlineList<Extent, 1>;

  // Does the layout's set-up. Both arguments must outlive the machine and its copies.
  Machine(const Layout& layout, const DeviceTraits& traits);

  // ---- operations.cpp
  bool is_blocked(const op::Poll& poll) const { return poll.wait && is_empty(poll.cq); }
  bool is_blocked(ThreadId thread, const Operation& operation) const {
    const auto* poll = std::get_if<op::Poll>(&operation);
    return poll != nullptr ? is_blocked(*poll) : must_wait(thread, operation);
  }
  bool waits_for_stores(ThreadId thread, const Operation& operation) const;
  // How many values ThreadStep::choice can have. For a thread on Arm, see Execution::list_weak_steps.
  static std::uint64_t choices(const Operation& operation);
  // The reply to an operation that is not blocked, if it would change nothing and violate nothing.
  std::optional<Reply> peek(const ThreadStep& step, const Operation& operation) const;
  // Throws Violation.
  Reply perform(const ThreadStep& step, const Operation& operation, Site site, Tracking& tracking);
  // Short cuts of `perform`, for a thread that is neither weak nor blocked.
  Reply post(ThreadId thread, const op::PostSend& send, Site site);
  Reply poll(ThreadId thread, CqId cq);

  // ---- machine.cpp. As the device's, with the events of CPUs and nodes.
  void list_events(std::vector<Event>& events) const;
  void list_drains(ThreadId thread, std::vector<Event>& events) const;
  bool allows(const Event& event) const;
  bool is_optional(const Event& event) const;
  Event first_line(const Event& event) const;
  void list_lines(const Event& event, std::vector<Event>& lines) const;
  void perform(const Event& event) {
    event.kind < EventKind::drain_store ? device_.perform(event, memory_) : perform_on_host(event);
  }
  [[gnu::always_inline]] void perform(const QueuePair& pair, const Request& request, const Event& event) {
    device_.perform(pair, request, event, memory_);
  }

  void forget(const Extent& extent) { memory_.paint(extent, 0); }

  const Layout& layout() const { return *layout_; }
  const Device& device() const { return device_; }
  const HostMemory& memory() const { return memory_; }
  NodeId node_of(ThreadId thread) const { return layout_->threads[index_of(thread)].node; }
  CpuModel cpu_of(ThreadId thread) const { return layout_->nodes[index_of(node_of(thread))].cpu; }
  const Cpu& cpu(ThreadId thread) const { return cpus_[index_of(thread)]; }
  const StoreQueue& store_queue(ThreadId thread) const { return cpus_[index_of(thread)].queue; }
  std::optional<BarrierId> barrier_of(ThreadId thread) const { return cpus_[index_of(thread)].barrier; }
  std::uint64_t signals(SignalId signal) const { return signals_[index_of(signal)]; }
  void describe(Fingerprint& print) const;

  // ---- accesses.cpp
  // The bytes that a CPU access covers in this step, or nothing if it leaves its buffer.
  std::optional<Extent> reach(Address at, ByteCount size, bool all_lines) const;
  Extent reach_or_throw(Address at, ByteCount size, bool all_lines) const;
  std::optional<std::pair<Extent, Extent>> reach(const op::Copy& request,
                                                 const ThreadStep& step) const;  // To, from.
  Extents loaded_by(const ThreadStep& step, const Operation& operation) const;
  struct Touched {
    Extents extents;
    bool stores = false;
  };
  Touched touched_by(const Event& event) const;
  // An atomic of another thread has loaded some of the bytes, and has yet to store them.
  bool is_reserved(const Extent& extent, std::optional<ThreadId> except) const;
  // What the thread would load, at the extent's own offsets.
  Bytes view(ThreadId thread, const Extent& extent, std::size_t missed = 0) const {
    return cpu(thread).view(memory_, extent, missed);
  }

  // ---- weak_threads.cpp. A weak thread is one on Arm whose loads can be stale. Retiring it ends that.
  bool is_weak(ThreadId thread) const { return cpu(thread).weak() != nullptr; }
  bool has_weak_threads() const { return weak_count_ > 0; }
  // The thread will load no more, or never a stale value, so none need be kept for it.
  void retire(ThreadId thread);
  // See Execution::use_first_release_rules and Execution::is_speculative.
  void use_first_release_rules();
  bool is_speculating() const;
  // While there are weak threads, call both after each step and event. They give a Moment to each new store
  // and to each new CQ entry.
  void publish_stores();
  void date_entries();
  // Call it when the NIC has stored a small SEND after its entry, since a poll must still show those bytes.
  void redate_entries(CqId cq);
  // These are for a weak thread.
  Dependencies& dependencies(ThreadId thread) { return cpus_[index_of(thread)].weak()->dependencies; }
  bool may_reserve_ahead(ThreadId thread) const;
  bool may_split(const ThreadStep& step, const Operation& operation) const;
  void promise(ThreadId thread, Promise promise, const std::vector<CqId>& empty_cqs);  // Throws Violation.
  void forget_unused_values(ThreadId thread, const MayAccess& may_access);

 private:
  struct DatedEntry {
    CqId cq;
    Moment added;
  };
  class Performer;

  template <class Predicate>
  bool any_other(std::optional<ThreadId> thread, Predicate holds) const {
    return std::ranges::any_of(
        cpus_, [&](const Cpu& other) { return !(thread && &other == &cpu(*thread)) && holds(other); });
  }

  // machine.cpp
  void perform_on_host(Event event);

  // operations.cpp
  // False for a CQ that does not exist, so that the operation goes ahead and is refused.
  bool is_empty(CqId id) const { return device_.exists(id) && device_.cqs()[index_of(id)].entries.empty(); }
  bool must_wait(ThreadId thread, const Operation& operation) const;
  Reply post(ThreadId thread, const Operation& operation, Site site, const Memory& memory);
  Reply post_all(QpId qp, std::span<const SendRequest> requests, bool may_fail, Site site,
                 const Memory& memory);
  QpId own_qp(ThreadId thread, QpId qp) const;
  void enter_barrier(ThreadId thread, BarrierId barrier);

  // polls.cpp
  void poll_and_copy(ThreadId thread, CqId cq);
  void note_polled_stores(QpId responder);

  // resources.cpp: the operations that need no thread, and so can be part of the set-up.
  Reply manage(NodeId node, const Operation& operation);
  Reply register_region(NodeId node, const op::Register& request);
  std::vector<Key> keys_of(NodeId node, const op::Deregister& request) const;

  // accesses.cpp
  bool is_reserved(const Event& event) const;
  void check_not_in_use(ThreadId thread, const Extent& extent) const;
  Reply store(const ThreadStep& step, const op::Store& request, Tracking& tracking);
  Reply copy(const ThreadStep& step, const op::Copy& request, Tracking& tracking);
  Reply update(const ThreadStep& step, const op::CpuAtomic& request, Tracking& tracking);
  void fence_fully(ThreadId thread);
  void drain_combined_stores(ThreadId thread);
  void drain(ThreadId thread, std::size_t index, Span bytes);
  void make_visible(ThreadId thread, const QueuedStore& store);

  // weak_threads.cpp
  void see_everything(ThreadId thread);
  void acquire_entry(ThreadId thread, CqId cq);
  Reply post_weakly(const ThreadStep& step, const Operation& post, Site site, Tracking& tracking);
  void describe_entries(Fingerprint& print) const;

  const Layout* layout_;
  Device device_;
  HostMemory memory_;
  std::vector<Cpu> cpus_;
  std::vector<std::uint64_t> signals_;
  std::vector<std::uint32_t> arrivals_;  // By barrier.

  bool has_arm_ = false;
  std::uint32_t weak_count_ = 0;
  Moment now_ = 0;
  std::vector<DatedEntry> entries_;  // Of the CQs of Arm nodes, by CQ and then oldest first.
};

}  // namespace verbcheck::model
