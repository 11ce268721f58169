// What each operation of a thread adds to the future, and the replies that it may get. A new operation does
// not compile until it has a handler here.
#include "model/check/reduction/thread_future.hpp"

namespace verbcheck::model {
namespace {

constexpr std::uint64_t most_choices_followed = 16;
constexpr std::size_t values_for_a_step = 32;  // So many values cost one step of the budget.

}  // namespace

// Takes one waypoint through its operation. Each handler returns whether it is done with the waypoint.
class ThreadFuture::Stepper {
 public:
  Stepper(ThreadFuture& threads, std::size_t index)
      : threads_(threads),
        future_(*threads.future_),
        nic_(*threads.nic_),
        program_(threads.state_->program()),
        machine_(threads.state_->machine()),
        device_(machine_.device()),
        index_(index),
        from_(threads.waypoints_[index]) {}

  // ---- The CPU

  bool operator()(const op::Load& load) {
    const std::optional<Extent> extent = machine_.reach(load.at, load.size, false);
    if (!extent) return true;
    std::vector<PossibleValue>& values = threads_.values_;
    values.clear();
    for (std::size_t missed = stale_count(*extent) + 1; missed-- > 0;) {
      const Reply present = machine_.cpu(from_.thread).load(machine_.memory(), *extent, missed);
      values.push_back({static_cast<std::uint64_t>(present.value)});
    }
    if (!program_.takes_any_reply() || !future_.list_values(*extent, from_.thread, values)) return give_up();
    // A thread that adds to a word in a loop makes ever more values for itself.
    threads_.budget_.steps -= std::min(threads_.budget_.steps, values.size() / values_for_a_step);
    if (std::exchange(threads_.progress_[index_].seen_values, values.size()) == values.size()) return false;
    bool has_moved = false;
    for (const auto& [value, is_late] : values) {
      Waypoint next = after({.value = static_cast<std::int64_t>(value), .bytes_done = extent->span.size()});
      if (next.state == from_.state) continue;
      has_moved = true;
      next.has_loaded_late |= is_late && is_watched();
      if (!next.has_loaded_late || !is_late || load.order == MemoryOrder::relaxed) threads_.reach(next);
    }
    if (has_moved) read(load.at, extent->span.size());
    return false;
  }

  bool operator()(const op::Compare& compare) {
    const std::optional<Extent> extent = machine_.reach(compare.at, compare.size, true);
    if (!extent) return true;
    Span span = extent->span;
    const std::optional<ByteCount> unlike =
        machine_.view(from_.thread, *extent).first_unlike(span, repeated(compare.byte));
    const bool may_be_stale = stale_count(*extent) != 0;
    // It never gets past a byte that differs and stays so.
    const bool may_match = !unlike || may_be_stale || future_.may_store(compare.at.buffer, only(*unlike));
    if (!may_match) span.end = std::min(span.end, *unlike + rest_of_line(*unlike));

    bool has_moved = span.size() > rest_of_line(span.begin);
    if (may_match) has_moved |= go_on({.value = 1, .bytes_done = span.size()});
    if (unlike || may_be_stale || future_.may_store(compare.at.buffer, span))
      has_moved |= go_on({.value = 0, .bytes_done = span.size()});
    if (has_moved) read(compare.at, span.size());
    return false;
  }

  bool operator()(const op::Store& store) {
    threads_.note_cpu_store(from_.thread, store_of(store), store.write_combining);
    return pass({.bytes_done = store.size});
  }

  bool operator()(const op::Copy& copy) {
    read(copy.from, copy.size);
    threads_.note_cpu_store(from_.thread, {copy.to.buffer, span_of(copy.to, copy.size)},
                            copy.write_combining);
    return pass({.bytes_done = copy.size});
  }

  bool operator()(const op::Fence& fence) {
    if (fence.order == MemoryOrder::full) return see_everything();
    return (from_.has_loaded_late && fence.order != MemoryOrder::relaxed) || pass({});
  }

  bool operator()(const op::FlushGpu&) {
    if (nic_.holds_gpu_of(node())) return false;
    future_.note({Use::gpu_queue, resource(node())});
    return see_everything();
  }

  // ---- Posts

  bool operator()(const op::PostSend& post) { return send(post.qp, {&post.request, 1}, post.may_fail); }
  bool operator()(const op::PostChain& post) { return send(post.qp, post.requests, post.may_fail); }

  bool operator()(const op::PostReceive& post) {
    threads_.note_receive(post.qp, post.srq, ranges_of(post.request.local), &post.request);
    ++from_.contributions;
    if (post.may_fail) go_on({});
    return pass({.value = 1});
  }

  // ---- Completions and events

  bool operator()(const op::Poll& poll) {
    if (!device_.exists(poll.cq)) return true;
    const Ring<CqEntry>& entries = device_.cq(poll.cq).entries;
    const Taken taken = from_.taken_from(false, resource(poll.cq));
    const bool may_find = taken.count < entries.size() + future_.entry_count(poll.cq);
    const bool is_sole = may_find && threads_.is_sole_taker(from_.thread, poll.cq);
    const bool is_known = is_sole && taken.count < entries.size();
    // On its way to a promise, a thread finds nothing.
    if (!poll.wait && (!is_known || machine_.is_weak(from_.thread)) && go_on({}))
      future_.note({Use::probe, channel(device_, poll.cq)});
    if (!may_find) return false;

    future_.note({Use::take_entry, channel(device_, poll.cq)});
    const bool is_late = is_sole && taken.count >= entries.size() + future_.early_entry_count(poll.cq);
    if (from_.has_loaded_late || (is_late && is_watched())) return true;
    const InlineList<Taken, 2> taken_before = from_.taken;
    from_.take(false, resource(poll.cq));
    if (is_known)
      return pass({.value = 1, .completion = entries[entries.first_number() + taken.count].completion});
    if (poll.wait && !program_.reads_completion(from_.thread, from_.state)) {
      const auto own = std::ranges::find_if(
          from_.taken, [&](const Taken& one) { return !one.is_signal && one.source == taken.source; });
      own->is_unread = true;
      return pass({.value = 1});
    }
    if (!is_sole || taken.is_unread || future_.has_unknown_entries(poll.cq) || !program_.takes_any_reply())
      return give_up();
    take_future_entries(poll.cq, taken_before);
    return false;
  }

  bool operator()(const op::Arm& arm) {
    if (!device_.exists(arm.cq)) return true;
    future_.note({Use::probe, channel(device_, arm.cq)});
    return pass({});
  }

  bool operator()(const op::TakeCqEvent& take) {
    if (!device_.exists(take.cq)) return true;
    const std::uint32_t own = channel(device_, take.cq);
    bool may_have_event = !take.wait || !device_.cqs()[own].events.empty();
    for (std::size_t i = 0; i < device_.cqs().size(); ++i)
      may_have_event |= channel(device_, id_at<CqId>(i)) == own && future_.entry_count(id_at<CqId>(i)) > 0;
    return may_have_event && give_up();
  }

  bool operator()(const op::TakeAsyncEvent& take) {
    if (future_.may_raise(node()) || !device_.node(node()).async_events.empty()) return give_up();
    if (!take.wait && go_on({})) future_.note({Use::async_event, resource(node())});
    return false;
  }

  bool operator()(const op::ArmSrq& arm) {
    nic_.arm(arm.srq);
    return pass({});
  }

  // ---- The side channel

  bool operator()(const op::Signal& signal) {
    future_.note_signals(signal.signal, 1);
    ++from_.contributions;
    return pass({});
  }

  bool operator()(const op::WaitSignal& wait) {
    const std::uint32_t taken = from_.taken_from(true, resource(wait.signal)).count;
    if (taken >= machine_.signals(wait.signal) + future_.signals(wait.signal)) return false;
    future_.note({Use::take_signal, resource(wait.signal)});
    from_.take(true, resource(wait.signal));
    return see_everything();
  }

  bool operator()(const op::EnterBarrier& enter) {
    future_.note_arrival(from_.thread, enter.barrier);
    ++from_.contributions;
    return pass({});
  }

  bool operator()(const op::LeaveBarrier& leave) {
    const auto may_be_there = [&](ThreadId party) {
      return machine_.barrier_of(party) == leave.barrier || future_.may_arrive(party, leave.barrier);
    };
    const std::vector<ThreadId>& parties = machine_.layout().barriers[index_of(leave.barrier)].parties;
    const bool is_released = from_.contributions == 0 && !machine_.barrier_of(from_.thread);
    return (is_released || std::ranges::all_of(parties, may_be_there)) && see_everything();
  }

  // ---- Registration and the life cycle

  bool operator()(const op::Register& request) {
    if (program_.may_access(from_.thread, from_.state).uses_keys) return give_up();
    future_.note({Use::pin, resource(node())});
    nic_.add_key(request.spec.at.buffer, request.spec.relaxed);
    if (request.may_fail) go_on({});
    return pass({.value = 1});
  }

  bool operator()(const op::Deregister& request) {
    const Region* region = device_.regions().find(request.key);
    if (request.key != Key::current && region == nullptr) return give_up();
    future_.note({Use::pin, resource(node())});
    if (region != nullptr) {
      nic_.remove_key(region->spec.at.buffer, span_of(region->spec.at, region->spec.size));
    } else {
      nic_.remove_key(request.buffer, everywhere);
    }
    return pass({});
  }

  bool operator()(const op::Connect& connect) {
    nic_.connect(connect.qp, connect.peer);
    return pass({});
  }

  bool operator()(const op::ChangeQp& change) {
    nic_.change(change.qp, change.change);
    return pass({});
  }

  // ---- The thread itself

  bool operator()(const op::Choose& choose) {
    if (choose.count > most_choices_followed) return give_up();
    for (std::uint64_t value = 0; value < choose.count; ++value)
      go_on({.value = static_cast<std::int64_t>(value)});
    return true;
  }

  bool operator()(const op::Fail&) { return true; }

  bool operator()(const op::Inert auto&) { return pass({}); }

  // Their replies, or their effects, are not worked out.
  template <class T>
  requires op::Opaque<T> || is_any_of<T, op::CpuAtomic, op::ReadClock>
  bool operator()(const T&) { return give_up(); }

 private:
  NodeId node() const { return machine_.node_of(from_.thread); }
  bool is_watched() const { return from_.thread == threads_.sole_reader_; }

  std::size_t stale_count(const Extent& extent) const {
    const ArmOrder* order = machine_.cpu(from_.thread).weak();
    return order != nullptr ? order->stale.missable({&extent, 1}, 0) : 0;
  }

  void read(Address at, ByteCount size) {
    threads_.note_cpu_read(from_.thread, at.buffer, span_of(at, size));
  }

  // On Arm, the thread then misses no store that has been made.
  bool see_everything() {
    if (machine_.is_weak(from_.thread)) future_.note({Use::order_point, resource(node())});
    return is_watched() || pass({});
  }

  // An entry that may repeat is not counted, so that a loop over such entries closes.
  void take_future_entries(CqId cq, const InlineList<Taken, 2>& taken_before) {
    for (std::size_t i = 0; i < future_.entries().size(); ++i) {
      const PossibleEntry entry = future_.entries()[i];
      const std::uint64_t bit = std::uint64_t{1} << i;
      if (entry.cq != cq || (from_.taken_entries & (bit | entry.after)) != entry.after ||
          (entry.is_late && is_watched()))
        continue;
      Waypoint next = after({.value = 1, .completion = entry.completion});
      if (entry.may_repeat) next.taken = taken_before;
      if (!entry.may_repeat) next.taken_entries |= bit;
      threads_.reach(next);
    }
  }

  bool send(QpId qp, std::span<const SendRequest> requests, bool may_fail) {
    for (std::uint32_t i = 0; i < requests.size(); ++i) {
      nic_.post(qp, requests[i], {from_.thread, from_.contributions, i});
      if (!requests[i].is_inline()) continue;
      for (const Segment& source : requests[i].local) read(source.at, source.size);
    }
    ++from_.contributions;
    for (std::size_t accepted = 0; may_fail && accepted < requests.size(); ++accepted)
      go_on({.value = static_cast<std::int64_t>(accepted)});
    return pass({.value = static_cast<std::int64_t>(requests.size())});
  }

  Waypoint after(const Reply& reply) const {
    Waypoint next = from_;
    program_.resume(next.thread, next.state, reply, nullptr);
    return next;
  }

  // False if the reply leaves the thread where it is. Such a step is no move at all.
  bool go_on(const Reply& reply) {
    if (!program_.takes_any_reply()) return give_up();
    Waypoint next = after(reply);
    const bool has_moved = next.state != from_.state;
    threads_.reach(next);
    return has_moved;
  }

  bool pass(const Reply& reply) {
    go_on(reply);
    return true;
  }

  bool give_up() {
    threads_.note_may_access(from_.thread, from_.state);
    return true;
  }

  ThreadFuture& threads_;
  Future& future_;
  NicFuture& nic_;
  const Program& program_;
  const Machine& machine_;
  const Device& device_;
  std::size_t index_;
  Waypoint from_;
};

bool ThreadFuture::step(std::size_t index) {
  const Waypoint& waypoint = waypoints_[index];
  const ThreadId thread = waypoint.thread;
  const Operation* operation = &enabled_->thread(thread).operation;
  if (waypoint.state != state_->state(thread)) {
    try {
      state_->program().next(thread, waypoint.state, operation_);
    } catch (const std::runtime_error&) {
      return true;  // Bad input ends the search if it is ever reached, so nothing comes after it.
    }
    operation = &operation_;
  }
  // Where stores can pass each other, a full store and an atomic need not wait for the held one.
  const bool stores =
      std::holds_alternative<op::Store>(*operation) || std::holds_alternative<op::CpuAtomic>(*operation);
  if ((stores ? holds_back_stores(thread) : held_drain(thread) != nullptr) &&
      state_->machine().waits_for_stores(thread, *operation))
    return true;
  return std::visit(Stepper(*this, index), *operation);
}

}  // namespace verbcheck::model
