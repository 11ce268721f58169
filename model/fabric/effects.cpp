// What a thread's step reads, and whom its changes wake.
#include "model/fabric/hosts.hpp"

namespace verbcheck::model::fabric {

bool has_effect(const Operation& operation, const Reply& reply) {
  const auto decide = [&]<class T>(const T& request) {
    if constexpr (std::is_same_v<T, op::CpuAtomic>) {
      const auto old = static_cast<std::uint64_t>(reply.value);
      if (request.kind == op::CpuAtomicKind::fetch_add) return request.operand != 0;
      return old != request.operand && (request.kind == op::CpuAtomicKind::swap || old == request.expected);
    } else if constexpr (is_any_of<T, op::PostSend, op::PostChain, op::PostReceive, op::Poll, op::TakeCqEvent,
                                   op::TakeAsyncEvent>) {
      return reply.value != 0;
    } else if constexpr (is_any_of<T, op::Load, op::Compare, op::Idle, op::Compute, op::Fence, op::FlushGpu,
                                   op::ReadClock>) {
      return false;
    } else {
      static_assert(op::Management<T> || op::Inert<T> ||
                        is_any_of<T, op::Arm, op::Store, op::Copy, op::Signal, op::WaitSignal,
                                  op::EnterBarrier, op::LeaveBarrier, op::Choose, op::Fail>,
                    "say here whether it changes anything, or a spin on it is never found");
      return true;
    }
  };
  return std::visit(decide, operation);
}

// For a step that is blocked or had no effect, and so names queues that exist.
std::optional<Topic> Hosts::topic_read(const Thread& thread) const {
  using Read = std::optional<Topic>;
  const Device& device = world_.device();
  const Topic node = topic(thread.node);
  const auto send_slots = [&](QpId qp) -> Read {
    return index_of(qp) < device.qps().size() ? topic(device.qps()[index_of(qp)].spec.send_cq) : node;
  };
  return std::visit(
      Overloaded{
          [](const op::Load& load) -> Read { return topic(load.at.buffer); },
          [](const op::Compare& compare) -> Read { return topic(compare.at.buffer); },
          [](const op::CpuAtomic& atomic) -> Read { return topic(atomic.at.buffer); },
          [](const op::Poll& poll) -> Read { return topic(poll.cq); },
          [](const op::Arm& arm) -> Read { return topic(arm.cq); },
          [&](const op::TakeCqEvent& take) -> Read { return topic(device.cq(take.cq).channel); },
          [&](const op::PostSend& post) { return send_slots(post.qp); },
          [&](const op::PostChain& post) { return send_slots(post.qp); },
          [](const op::WaitSignal& wait) -> Read { return topic(wait.signal); },
          [](const op::LeaveBarrier& leave) -> Read { return topic(leave.barrier); },
          [](const op::Idle&) { return Read{}; },
          [](const op::Compute&) { return Read{}; },
          [](const op::Fence&) { return Read{}; },
          [](const op::ReadClock&) { return Read{}; },
          [&](const auto&) -> Read { return node; },
      },
      thread.operation);
}

// Asked before the step.
bool Hosts::rearms(const Operation& operation) const {
  const auto* arm = std::get_if<op::Arm>(&operation);
  if (arm == nullptr || index_of(arm->cq) >= world_.device().cqs().size()) return false;
  const Arming arming = world_.device().cqs()[index_of(arm->cq)].arming;
  return arming == Arming::any || (arming == Arming::solicited && arm->solicited_only);
}

// It has freed slots.
void Hosts::polled(const Thread& thread, CqId cq) {
  world_.watches.wake(topic(cq));
  if (world_.watches.has_had_nodes()) world_.watches.wake(topic(thread.node));
}

void Hosts::apply_effects(Thread& thread, const Reply& reply) {
  Watches& watches = world_.watches;
  const auto accepted = static_cast<std::size_t>(reply.value);
  std::visit(Overloaded{
                 [&](const op::PostChain& post) {
                   posted(thread, post.qp, {post.requests.data(), accepted});
                 },
                 [&](const op::PostReceive& post) { posted_receive(post); },
                 [&](const op::Store& store) {
                   if (store.order == MemoryOrder::full) watches.wake(topic(store.at.buffer));
                 },
                 [&](const op::CpuAtomic& atomic) { watches.wake(topic(atomic.at.buffer)); },
                 [&](const op::Remap& remap) { watches.wake(topic(remap.buffer)); },
                 [&](const op::Signal& signal) { watches.wake(topic(signal.signal)); },
                 [&](const op::EnterBarrier& enter) {
                   if (!world_.machine().barrier_of(thread.id)) watches.wake(topic(enter.barrier));
                 },
                 [&](const op::BeginMeasure& begin) {
                   thread.recorder.begin(begin.measure, Nanoseconds{world_.now()});
                   if (!std::exchange(has_measure_begun_, true)) world_.restart_usage();
                 },
                 [&](const op::EndMeasure& end) { measured(thread, end); },
                 [&](const op::CreateBuffer& creation) { world_.note_buffer(creation); },
                 [&](const op::CreateQp&) {
                   nics_.add_queue_pairs();
                   watches.wake(topic(thread.node));
                 },
                 [&](const op::Connect& connect) { nics_.recover_soon(connect.qp); },
                 [&](const op::ChangeQp& change) {
                   nics_.recover_soon(change.qp);
                   recheck_all();
                 },
                 [&](const op::DestroyCq&) { recheck_all(); },
                 [&]<class T>(const T&) {
                   if (op::Management<T>) watches.wake(topic(thread.node));
                 },
             },
             thread.operation);
}

[[gnu::flatten]] void Hosts::posted(Thread& thread, QpId qp, std::span<const SendRequest> requests) {
  for (const SendRequest& request : requests) thread.recorder.posted(request.size());
  requests_ += requests.size();
  thread.doorbell = {nics_.posted(qp), qp, requests.size() > 1};
}

void Hosts::posted_receive(const op::PostReceive& post) {
  const Device& device = world_.device();
  const ReceiveQueue& queue = post.srq ? device.srq(*post.srq).receives : device.qp(post.qp).receives;
  world_.mark_queue(post.srq ? QueueKind::shared_receive : QueueKind::receive,
                    post.srq ? index_of(*post.srq) : index_of(post.qp), queue.slots_used, queue.depth);
  post.srq ? nics_.posted_receive(*post.srq) : nics_.posted_receive(post.qp);
}

// What warm-up passes cost is no part of the result, and so should not be named as its bottleneck.
void Hosts::measured(Thread& thread, const op::EndMeasure& end) {
  thread.recorder.end(end, Nanoseconds{world_.now()});
  std::uint64_t& passes = details_of(thread).warm_up_passes[index_of(end.measure)];
  if (passes >= end.warmup) {
    has_pass_counted_ = true;
  } else if (++passes == end.warmup && !has_pass_counted_) {
    world_.restart_usage();
  }
}

void Hosts::recheck_all() {
  for (Thread& thread : threads_) recheck(thread);
}

}  // namespace verbcheck::model::fabric
