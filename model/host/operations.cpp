// When a thread's operation must wait, and what it does.
#include <fmt/core.h>

#include "model/host/cpu_step.hpp"

namespace verbcheck::model {
namespace {

bool has_no_event(const Device& device, CqId id) {
  return device.exists(id) && device.cqs()[index_of(device.cq(id).channel)].events.empty();
}

Violation full_send_queue(const QueuePair& pair) {
  std::uint32_t outstanding = 0;
  for (const Request& request : pair.requests) outstanding += request.pending.has(Stage::complete) ? 1 : 0;
  return {
      ViolationKind::send_queue_full,
      fmt::format(
          "all {} slots of the send queue are taken: {} in flight, {} complete but not yet freed by a poll",
          pair.spec.send_depth, outstanding, pair.slots_used - outstanding)};
}

[[noreturn]] void refuse_foreign_qp() {
  throw Violation(ViolationKind::invalid_request, "the queue pair belongs to another node");
}

Violation full_receive_queue(const ReceiveQueue& queue) {
  return {ViolationKind::recv_queue_full,
          fmt::format(
              "all {} slots of the receive queue are taken: {} posted, {} used but not yet freed by a poll",
              queue.depth, queue.posted.size(), queue.slots_used - queue.posted.size())};
}

}  // namespace

bool Machine::waits_for_stores(ThreadId thread, const Operation& operation) const {
  const StoreQueue& queue = store_queue(thread);
  if (queue.empty()) return false;
  const bool is_x86 = cpu_of(thread) == CpuModel::x86;
  const auto waits = [&]<class T>(const T& request) {
    if constexpr (std::is_same_v<T, op::Fence>) {
      return is_x86 ? request.order == MemoryOrder::full : releases(request.order);
    } else if constexpr (std::is_same_v<T, op::Store>) {
      return request.order == MemoryOrder::full;
    } else if constexpr (std::is_same_v<T, op::CpuAtomic>) {
      const std::optional<Extent> word = reach(request.at, word_size, true);
      const ArmOrder* order = cpu(thread).weak();
      if (order != nullptr && acquires(request.order) && order->releases_done(queue) == not_yet) return true;
      return (is_x86 && queue.holds_back_stores()) || releases(request.order) ||
             (word && queue.overlaps(*word));
    } else {
      static_assert(T::earlier_stores != op::Stores::awaited_by_order, "say here when it waits");
      return T::earlier_stores == op::Stores::awaited;
    }
  };
  return std::visit(waits, operation) && queue.has_cached_stores();
}

bool Machine::must_wait(ThreadId thread, const Operation& operation) const {
  if (waits_for_stores(thread, operation)) return true;
  const auto is_taken = [&](Address at, ByteCount size) {
    return has_arm_ && is_reserved(reach(at, size, true).value_or(Extent{}), thread);
  };
  const auto is_on_node = [&](const GpuStore& store) { return store.node == node_of(thread); };
  return std::visit(
      Overloaded{
          [&](const op::TakeCqEvent& take) { return take.wait && has_no_event(device_, take.cq); },
          [&](const op::TakeAsyncEvent& take) {
            return take.wait && device_.node(node_of(thread)).async_events.empty();
          },
          [&](const op::CpuAtomic& atomic) { return is_taken(atomic.at, word_size); },
          [&](const op::Store& store) {
            return store.order == MemoryOrder::full && !cpu(thread).awaits_fence &&
                   is_taken(store.at, store.size);
          },
          [&](const op::WaitSignal& wait) { return signals(wait.signal) == 0; },
          [&](const op::LeaveBarrier&) { return barrier_of(thread).has_value(); },
          [&](const op::FlushGpu&) {
            return std::any_of(device_.gpu_stores().begin(), device_.gpu_stores().end(), is_on_node);
          },
          [&](const op::ChangeQp& change) {
            return change.change != op::QpChange::drain && device_.is_responding(change.qp);
          },
          [&](const op::Deregister& request) {
            const std::vector<Key> keys = keys_of(node_of(thread), request);
            return std::any_of(keys.begin(), keys.end(), [&](Key key) { return device_.is_in_use(key); });
          },
          [&](const op::FreeWindow& request) { return device_.is_in_use(request.window); },
          [](const auto&) { return false; },
      },
      operation);
}

std::uint64_t Machine::choices(const Operation& operation) {
  const auto* choose = std::get_if<op::Choose>(&operation);
  return choose != nullptr ? choose->count : 1;
}

std::optional<Reply> Machine::peek(const ThreadStep& step, const Operation& operation) const {
  using Answer = std::optional<Reply>;
  const auto nothing_if = [](bool condition) { return condition ? Answer{Reply{}} : std::nullopt; };
  // A load or a fence makes the thread forget stale values, so it changes the state.
  const Cpu& own = cpu(step.thread);
  const bool has_stale = own.weak() != nullptr && !own.weak()->stale.values().empty();
  if (own.has_promises()) return std::nullopt;
  return std::visit(
      Overloaded{
          [&](const op::Load& request) -> Answer {
            const std::optional<Extent> extent = reach(request.at, request.size, step.all_lines);
            return extent && !has_stale ? Answer{own.load(memory_, *extent, 0)} : std::nullopt;
          },
          [&](const op::Compare& request) -> Answer {
            const std::optional<Extent> extent = reach(request.at, request.size, step.all_lines);
            return extent && !has_stale ? Answer{own.compare(memory_, *extent, 0, request.byte)}
                                        : std::nullopt;
          },
          [&](const op::Poll& poll) { return nothing_if(is_empty(poll.cq)); },
          [&](const op::TakeCqEvent& take) { return nothing_if(has_no_event(device_, take.cq)); },
          [&](const op::TakeAsyncEvent&) {
            return nothing_if(device_.node(node_of(step.thread)).async_events.empty());
          },
          [&](const op::Fence&) { return nothing_if(store_queue(step.thread).empty() && !has_stale); },
          [&](const op::Choose&) -> Answer { return Reply{.value = static_cast<std::int64_t>(step.choice)}; },
          [&]<class T>(const T&) { return nothing_if(op::Inert<T>); },
      },
      operation);
}

// What each operation does, once it is not blocked. One that has no rule here does not compile.
class Machine::Performer {
 public:
  Performer(Machine& machine, const ThreadStep& step, const Operation& operation, Site site,
            Tracking& tracking)
      : machine_(machine),
        device_(machine.device_),
        cpu_(machine.cpus_[index_of(step.thread)]),
        step_(step),
        operation_(operation),
        site_(site),
        tracking_(tracking) {}

  Reply operator()(const op::Post auto&) { return post(); }

  // A promise has passed this poll, which it could do only if the poll found nothing.
  Reply operator()(const op::Poll& poll) {
    return cpu_.has_promises() ? Reply{} : machine_.poll(step_.thread, poll.cq);
  }

  Reply operator()(const op::Arm& arm) {
    device_.arm(arm.cq, arm.solicited_only);
    return {};
  }

  Reply operator()(const op::TakeCqEvent& take) {
    const std::optional<CqId> cq = device_.take_cq_event(take.cq);
    return cq ? acquired({.value = static_cast<std::int64_t>(index_of(*cq)) + 1}) : Reply{};
  }

  Reply operator()(const op::TakeAsyncEvent&) {
    const std::optional<AsyncEvent> event = device_.take_async_event(node());
    return event ? acquired({.value = 1, .event = *event}) : Reply{};
  }

  Reply operator()(const op::Load& load) { return on_cpu().load(load); }
  Reply operator()(const op::Compare& compare) { return on_cpu().compare(compare); }
  Reply operator()(const op::Store& store) { return machine_.store(step_, store, tracking_); }
  Reply operator()(const op::Copy& copy) { return machine_.copy(step_, copy, tracking_); }
  Reply operator()(const op::CpuAtomic& atomic) { return machine_.update(step_, atomic, tracking_); }
  Reply operator()(const op::FlushGpu&) { return acquired({}); }

  Reply operator()(const op::Fence& fence) {
    fence.order == MemoryOrder::full ? machine_.fence_fully(step_.thread) : on_cpu().fence(fence.order);
    return {};
  }

  Reply operator()(const op::Signal& signal) {
    ++machine_.signals_[index_of(signal.signal)];
    return {};
  }

  Reply operator()(const op::WaitSignal& wait) {
    --machine_.signals_[index_of(wait.signal)];
    return acquired({});
  }

  Reply operator()(const op::EnterBarrier& enter) {
    machine_.enter_barrier(step_.thread, enter.barrier);
    return {};
  }

  Reply operator()(const op::LeaveBarrier&) { return acquired({}); }
  Reply operator()(const op::Choose&) { return {.value = static_cast<std::int64_t>(step_.choice)}; }
  Reply operator()(const op::ReadClock&) { return {.value = static_cast<std::int64_t>(step_.choice)}; }
  Reply operator()(const op::Fail& fail) { throw Violation(fail.kind, fail.message); }

  Reply operator()(const op::Inert auto&) { return {}; }

  template <op::Management T>
  Reply operator()(const T& request) {
    if constexpr (is_any_of<T, op::Connect, op::ChangeQp>) machine_.own_qp(step_.thread, request.qp);
    return machine_.manage(node(), operation_);
  }

 private:
  NodeId node() const { return machine_.node_of(step_.thread); }

  CpuStep on_cpu() { return {machine_, cpu_, step_, tracking_}; }

  Reply acquired(const Reply& reply) {
    machine_.see_everything(step_.thread);
    return reply;
  }

  Reply post() {
    return cpu_.weak() != nullptr ? machine_.post_weakly(step_, operation_, site_, tracking_)
                                  : machine_.post(step_.thread, operation_, site_, machine_.memory_);
  }

  Machine& machine_;
  Device& device_;
  Cpu& cpu_;
  const ThreadStep& step_;
  const Operation& operation_;
  Site site_;
  Tracking& tracking_;
};

Reply Machine::perform(const ThreadStep& step, const Operation& operation, Site site, Tracking& tracking) {
  Cpu& own = cpus_[index_of(step.thread)];
  if (const Promise* promise = own.promise_of(operation))
    return CpuStep(*this, own, step, tracking).fulfil(*promise, operation);
  if (step.manner == Manner::in_order && is_blocked(step.thread, operation)) return {.blocked = true};
  return std::visit(Performer(*this, step, operation, site, tracking), operation);
}

// A queue pair's number can come from another node, as any value can.
inline QpId Machine::own_qp(ThreadId thread, QpId qp) const {
  if (device_.qp(qp).node != node_of(thread)) refuse_foreign_qp();
  return qp;
}

// Inline data comes from `memory`.
inline Reply Machine::post_all(QpId qp, std::span<const SendRequest> requests, bool may_fail, Site site,
                               const Memory& memory) {
  Reply reply;
  for (const SendRequest& request : requests) {
    if (!device_.post_send(qp, request, site, memory)) {
      if (may_fail) break;
      throw full_send_queue(device_.qp(qp));
    }
    ++reply.value;
  }
  return reply;
}

Reply Machine::post(ThreadId thread, const op::PostSend& send, Site site) {
  return post_all(own_qp(thread, send.qp), {&send.request, 1}, send.may_fail, site, memory_);
}

Reply Machine::post(ThreadId thread, const Operation& operation, Site site, const Memory& memory) {
  if (const auto* send = std::get_if<op::PostSend>(&operation))
    return post_all(own_qp(thread, send->qp), {&send->request, 1}, send->may_fail, site, memory);
  if (const auto* chain = std::get_if<op::PostChain>(&operation))
    return post_all(own_qp(thread, chain->qp), chain->requests, chain->may_fail, site, memory);

  const auto& receive = std::get<op::PostReceive>(operation);
  if (receive.srq ? device_.post_receive(*receive.srq, receive.request, site)
                  : device_.post_receive(own_qp(thread, receive.qp), receive.request, site)) {
    return {.value = 1};
  }
  if (receive.may_fail) return {};
  throw full_receive_queue(receive.srq ? device_.srq(*receive.srq).receives
                                       : device_.qp(receive.qp).receives);
}

void Machine::enter_barrier(ThreadId thread, BarrierId barrier) {
  cpus_[index_of(thread)].barrier = barrier;
  const std::vector<ThreadId>& parties = layout_->barriers[index_of(barrier)].parties;
  if (++arrivals_[index_of(barrier)] < parties.size()) return;
  arrivals_[index_of(barrier)] = 0;
  for (const ThreadId party : parties) cpus_[index_of(party)].barrier.reset();
}

}  // namespace verbcheck::model
