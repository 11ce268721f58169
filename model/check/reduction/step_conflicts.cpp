// What the operations of threads conflict with. Each handler returns false for "everything".
#include "model/check/reduction/footprint.hpp"

namespace verbcheck::model {
namespace {

// A flush that can be made now waits for nothing, and on Arm an earlier fence orders less. So making one of
// these first takes no execution away.
template <class T>
concept PrivateOperation = op::Inert<T> ||
    is_any_of<T, op::Choose, op::Signal, op::EnterBarrier, op::LeaveBarrier, op::FlushGpu, op::Fail>;

bool has_rival_for_clock(const Execution& state, ThreadId reader) {
  for (std::size_t i = 0; i < state.thread_count(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (thread != reader && state.is_running(thread) &&
        state.program().may_access(thread, state.state(thread)).reads_clock)
      return true;
  }
  return false;
}

// Keys are numbered in the order of registration. Only a program that uses keys as values can observe that
// order.
bool sees_keys(const Program& program) {
  if (!program.takes_any_reply()) return true;
  for (std::size_t i = 0; i < program.layout().threads.size(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (program.may_access(thread, program.start(thread, nullptr)).uses_keys) return true;
  }
  return false;
}

class StepConflicts : ConflictCollector {
 public:
  StepConflicts(const Execution& state, const Held& held, const ThreadStep& step, Footprint& footprint)
      : ConflictCollector(state, held, footprint), step_(step), node_(machine_.node_of(step.thread)) {}

  bool of(const Poised& poised) {
    needs_alive(node_);
    if (machine_.is_weak(step_.thread) && !stays_in_order(poised)) return false;
    return std::visit(*this, poised.operation);
  }

  // ---- The CPU

  bool operator()(const op::Load& load) { return held_.ignores_stores || loads(load.at, load.size); }
  bool operator()(const op::Compare& compare) { return loads(compare.at, compare.size); }
  bool operator()(const op::CpuAtomic& atomic) { return stores_at_once(atomic.at, word_size); }
  bool operator()(const op::Store& store) {
    if (store.order == MemoryOrder::full) return stores_at_once(store.at, store.size);
    // Write-combined lines leave in any order only if each is a store of its own.
    return !(store.write_combining && step_.all_lines) && queues_store(store.at, store.size, step_.all_lines);
  }
  // Any word of it may be the next.
  bool operator()(const op::Copy& copy) {
    const bool reads_own_stores = copy.to.buffer == copy.from.buffer &&
                                  span_of(copy.to, copy.size).overlaps(span_of(copy.from, copy.size));
    if (step_.all_lines && (copy.write_combining || reads_own_stores)) return false;
    if (const auto source = machine_.reach(copy.from, copy.size, true)) {
      add({Use::write}, *source, step_.thread);
      if (has_stale_values(*source)) return false;
    }
    return queues_store(copy.to, copy.size, true);
  }
  bool operator()(const op::Fence& fence) { return fence.order != MemoryOrder::full || takes_out_stores(); }

  // ---- Posts

  bool operator()(const op::PostSend& post) { return send(post.qp, {&post.request, 1}); }
  bool operator()(const op::PostChain& post) { return send(post.qp, post.requests); }

  bool operator()(const op::PostReceive& post) {
    if (post.srq ? !device_.exists(*post.srq) : !device_.exists(post.qp)) return false;
    const ReceiveQueue& queue = post.srq ? device_.srq(*post.srq).receives : device_.qp(post.qp).receives;
    const std::uint32_t name = post.srq ? receive_queue(device_, *post.srq) : receive_queue(device_, post.qp);
    add({Use::post_receive, Use::miss_receive, Use::arm_srq}, name);
    if (post.srq && device_.srq(*post.srq).limit != 0) add({Use::take_receive}, name);
    if (!post.srq) add({Use::reset_qp}, resource(post.qp));
    if (queue.slots_used >= queue.depth) add({Use::take_entry}, any_resource);
    add({Use::add_key}, post.request.local);
    return true;
  }

  // ---- Completions and events

  bool operator()(const op::Poll& poll) {
    if (!device_.exists(poll.cq)) return false;
    const Ring<CqEntry>& entries = device_.cq(poll.cq).entries;
    if (entries.empty()) return on_channel({Use::add_entry}, poll.cq);
    // The slots that it frees may be what another thread's post lacks.
    const CqEntry& entry = entries.front();
    if (!entry.completion.is_receive) {
      add({Use::post_send}, resource(entry.completion.qp));
    } else {
      add({Use::post_receive},
          entry.srq ? receive_queue(device_, *entry.srq) : resource(entry.completion.qp));
    }
    // Behind other stores in the queue, its copy cannot show as early as the NIC's store could.
    const bool may_leave_at_once = machine_.store_queue(step_.thread).empty();
    device_.for_each_deferred(entry, [&](const Event&, const DeferredStore& store) {
      stores(store.target.extent, may_leave_at_once ? poller_of(poll.cq) : no_thread, step_.thread);
    });
    return on_channel({Use::take_entry, Use::overrun}, poll.cq);
  }

  bool operator()(const op::Arm& arm) { return on_channel({Use::add_entry}, arm.cq); }
  bool operator()(const op::TakeCqEvent& take) {
    if (!device_.exists(take.cq)) return false;
    // While an event is pending, a second one of its CQ may merge with it.
    const auto& pending = device_.cqs()[channel(device_, take.cq)].events;
    if (!pending.empty() && std::count(pending.begin(), pending.end(), pending.front()) > 1) return false;
    const bool may_merge = !pending.empty() && device_.cq(pending.front()).arming != Arming::none;
    return on_channel(take.wait && !may_merge ? Uses{Use::probe} : Uses{Use::probe, Use::add_entry}, take.cq);
  }
  bool operator()(const op::TakeAsyncEvent&) {
    add({Use::async_event}, resource(node_));
    return true;
  }
  bool operator()(const op::ArmSrq& arm) {
    add({Use::take_receive, Use::arm_srq}, receive_queue(device_, arm.srq));
    return device_.exists(arm.srq);
  }
  bool operator()(const op::WaitSignal& wait) {
    add({Use::take_signal}, resource(wait.signal));
    return true;
  }

  // ---- Registration and the life cycle

  bool operator()(const op::Register& request) {
    add({Use::use_key, Use::add_key, Use::remove_key}, resource(request.spec.at.buffer));
    add({Use::pin}, sees_keys(state_.program()) ? any_resource : resource(node_));
    return true;
  }

  bool operator()(const op::Deregister& request) {
    constexpr Uses of_keys{Use::use_key, Use::add_key, Use::remove_key};
    add({Use::pin}, resource(node_));
    if (request.key == Key::current) {
      add(of_keys, resource(request.buffer));
      return true;
    }
    const Region* region = device_.regions().find(request.key);
    if (region != nullptr)
      add(of_keys, resource(region->spec.at.buffer), span_of(region->spec.at, region->spec.size));
    return region != nullptr;
  }

  bool operator()(const op::Connect& connect) {
    add({Use::reset_qp}, resource(connect.peer));
    return changes(connect.qp);
  }

  bool operator()(const op::ChangeQp& change) {
    if (!changes(change.qp)) return false;
    if (change.change == op::QpChange::drain) return true;
    const QueuePair& pair = device_.qp(change.qp);
    add({Use::post_receive}, receive_queue(device_, change.qp));
    for (const CqId cq : {pair.spec.send_cq, pair.spec.recv_cq})
      on_channel({Use::take_entry, Use::overrun}, cq);
    for (std::size_t i = 0; change.change == op::QpChange::destroy && i < device_.qps().size(); ++i) {
      if (device_.qps()[i].peer == change.qp) add({Use::post_send, Use::reset_qp}, resource(i));
    }
    return true;
  }

  // These create or destroy objects, and a future knows only the objects that exist now.
  bool operator()(const op::Opaque auto&) { return false; }

  // With several readings, it is in a set only as a private step.
  bool operator()(const op::ReadClock&) { return false; }
  bool operator()(const PrivateOperation auto&) { return true; }

 private:
  // On Arm, whether the thread can do nothing but this operation for as long as it is held.
  bool stays_in_order(const Poised& poised) {
    const Cpu& cpu = machine_.cpu(step_.thread);
    const auto is_out_of_order = [](const ThreadStep& step) { return step.manner != Manner::in_order; };
    if (cpu.has_promises() || std::ranges::any_of(poised.weak_steps, is_out_of_order)) return false;
    if (poised.weak_steps.empty()) return true;
    const std::optional<Machine::Extents> consulted =
        state_.consulted_for_offers(step_.thread, poised.operation);
    if (!consulted) return false;
    for (const Extent& extent : *consulted) add({Use::write}, extent);
    return true;
  }

  bool has_stale_values(const Extent& extent) const {
    const ArmOrder* order = machine_.cpu(step_.thread).weak();
    return order != nullptr && order->stale.missable({&extent, 1}, 0) != 0;
  }

  bool loads(Address at, ByteCount size) {
    const std::optional<Extent> extent = machine_.reach(at, size, step_.all_lines);
    if (extent) add({Use::write}, *extent, step_.thread);
    return !(extent && step_.all_lines && has_stale_values(*extent));
  }

  bool queues_store(Address at, ByteCount size, bool all_lines) {
    const std::optional<Extent> extent = machine_.reach(at, size, all_lines);
    if (extent && guards_sources()) add({Use::claim}, *extent);
    return true;
  }

  bool stores_at_once(Address at, ByteCount size) {
    const std::optional<Extent> extent = machine_.reach(at, size, step_.all_lines);
    return queues_store(at, size, step_.all_lines) && takes_out_stores() &&
           (!extent || stores(*extent, step_.thread, step_.thread));
  }

  // Write-combined stores, whose order a thread on Arm could tell. One that others can pass may leave later.
  bool takes_out_stores() {
    for (const QueuedStore& store : machine_.store_queue(step_.thread).stores()) {
      if (!store.write_combining || machine_.has_weak_threads()) return false;
      stores(store.extent, step_.thread, step_.thread);
    }
    return true;
  }

  bool on_channel(Uses uses, CqId cq) {
    if (!device_.exists(cq)) return false;
    add(uses, channel(device_, cq));
    return true;
  }

  bool changes(QpId id) {
    add({Use::post_send, Use::advance, Use::cancel, Use::place_again, Use::respond, Use::change_qp},
        resource(id));
    return device_.exists(id);
  }

  // A request is flushed alike whether it is posted before its queue pair fails or after.
  bool send(QpId id, std::span<const SendRequest> requests) {
    if (!device_.exists(id)) return false;
    const QueuePair& pair = device_.qp(id);
    add({Use::post_send, Use::reset_qp}, resource(id));
    if (pair.slots_used + requests.size() > pair.spec.send_depth)
      add({Use::take_entry}, channel(device_, pair.spec.send_cq));
    for (const SendRequest& request : requests) {
      if (device_.is_too_long(pair, request)) return false;
      if (request.is_inline()) {
        add({Use::write}, request.local);
      } else if (is_message(request.opcode) && guards_sources()) {
        add({Use::issue}, request.local);
      }
      add({Use::add_key}, request.local);
      if (request.opcode != Opcode::send) add({Use::add_key}, resource(request.remote.buffer));
    }
    return true;
  }

  const ThreadStep& step_;
  NodeId node_;
};

}  // namespace

bool add_step_conflicts(const Execution& state, const Held& held, const ThreadStep& step,
                        const Poised& poised, Footprint& footprint) {
  return StepConflicts(state, held, step, footprint).of(poised);
}

bool is_private(const Execution& state, ThreadId thread, const Operation& operation) {
  // Which choices keep a promise can depend on what others store.
  if (state.machine().cpu(thread).has_promises()) return false;
  if (std::holds_alternative<op::ReadClock>(operation)) return !has_rival_for_clock(state, thread);
  return std::visit([]<class T>(const T&) { return PrivateOperation<T>; }, operation);
}

}  // namespace verbcheck::model
