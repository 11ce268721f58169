#include "model/check/reduction/thread_future.hpp"

namespace verbcheck::model {
namespace {

template <class T>
bool is_listed(const std::vector<T>& list, const T& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

}  // namespace

ThreadFuture::Taken ThreadFuture::Waypoint::taken_from(bool is_signal, std::uint32_t source) const {
  for (const Taken& entry : taken) {
    if (entry.is_signal == is_signal && entry.source == source) return entry;
  }
  return {is_signal, false, source, 0};
}

ThreadFuture::Taken& ThreadFuture::Waypoint::take(bool is_signal, std::uint32_t source) {
  const Taken before = taken_from(is_signal, source);
  if (before.count == 0) taken.push_back(before);
  Taken& entry = *std::find(taken.begin(), taken.end(), before);
  ++entry.count;
  return entry;
}

void ThreadFuture::start(const Execution& state, const EnabledMoves& enabled, const Held& held, Budget budget,
                         NicFuture& nic, Future& future) {
  state_ = &state;
  enabled_ = &enabled;
  held_ = &held;
  nic_ = &nic;
  future_ = &future;
  sole_reader_ = suspect_ = no_thread;
  for (const Progress& known : progress_) buckets_[known.hash % buckets_.size()] = 0;
  waypoints_.clear();
  progress_.clear();
  entered_.clear();
  if (held.as_one) note_held_stores();
  note_steps_besides();
  for (std::size_t i = 0; i < state.thread_count() && !future.conflict(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    note_queued_stores(thread);
    const Readiness readiness = enabled.thread(thread).readiness;
    if (readiness == Readiness::stopped || held.holds(thread)) continue;
    Waypoint first{thread, state.state(thread)};
    budget_ = {budget.allows(thread) || readiness != Readiness::ready ? 1U : 0U};
    reach(first);
  }
  budget_ = budget;
}

void ThreadFuture::settle() {
  for (std::uint32_t version = future_->version() - 1;
       version != future_->version() && !future_->conflict();) {
    version = future_->version();
    for (std::size_t i = 0; i < waypoints_.size() && !future_->conflict(); ++i) {
      if (progress_[i].is_done || progress_[i].seen_version == future_->version()) continue;
      progress_[i].seen_version = future_->version();
      const bool is_done = step(i);
      progress_[i].is_done = is_done;
    }
    if (version != future_->version()) nic_->settle();
  }
}

void ThreadFuture::reach(Waypoint& waypoint) {
  if (waypoint.state.ended()) return;
  std::uint64_t hash = waypoint.state.position + (index_of(waypoint.thread) << 32) + waypoint.taken_entries;
  for (const std::int64_t value : waypoint.state.values)
    hash = hash * 0x9e3779b97f4a7c15U + static_cast<std::uint64_t>(value);
  hash = (hash + waypoint.contributions) * 0x9e3779b97f4a7c15U >> 20;
  std::uint32_t& bucket = buckets_[hash % buckets_.size()];
  for (std::uint32_t link = bucket; link != 0; link = progress_[link - 1].next_in_bucket) {
    if (progress_[link - 1].hash == hash && waypoints_[link - 1] == waypoint) return;
  }
  if (!budget_.allows(waypoint.thread)) {
    if (future_->conflict()) return;
    note_may_access(waypoint.thread, waypoint.state);
    if (future_->conflict()) suspect_ = waypoint.thread;
    return;
  }
  --budget_.steps;
  waypoints_.push_back(std::move(waypoint));
  progress_.push_back({hash, bucket, future_->version() - 1});
  bucket = static_cast<std::uint32_t>(progress_.size());
}

// The loads are not noted as the thread's own, so that they conflict with its stores too.
void ThreadFuture::note_steps_besides() {
  std::uint32_t ordinal = 0;
  const auto note_read = [&](Address at, ByteCount size) {
    future_->note({Use::read, resource(at.buffer), span_of(at, size)});
  };
  for (const Operation& operation : held_->besides) {
    if (const auto* load = std::get_if<op::Load>(&operation)) note_read(load->at, load->size);
    if (const auto* compare = std::get_if<op::Compare>(&operation)) note_read(compare->at, compare->size);
    if (const auto* send = std::get_if<op::PostSend>(&operation))
      nic_->post(send->qp, send->request, {held_->besides_by, ordinal++});
    if (const auto* receive = std::get_if<op::PostReceive>(&operation))
      note_receive(receive->qp, receive->srq, ranges_of(receive->request.local), &receive->request);
  }
}

// ---- Stores

void ThreadFuture::note_held_stores() {
  const auto* step = std::get_if<ThreadStep>(&held_->moves.front());
  if (step == nullptr) return;
  const Operation& operation = enabled_->thread(step->thread).operation;
  if (const auto* store = std::get_if<op::Store>(&operation)) future_->note_own_store(store_of(*store));
  if (const auto* copy = std::get_if<op::Copy>(&operation))
    future_->note_own_store({copy->to.buffer, span_of(copy->to, copy->size)});
}

void ThreadFuture::note_queued_stores(ThreadId thread) {
  const Machine& machine = state_->machine();
  const auto& stores = machine.store_queue(thread).stores();
  const Event* drain = stores.empty() ? nullptr : held_drain(thread);
  bool is_sibling = true;  // Of the held store, and so not ordered with it.
  for (std::size_t i = 0; i < stores.size(); ++i) {
    const QueuedStore& queued = stores[i];
    const PossibleStore store{.buffer = machine.memory().buffer_of(queued.extent.pages),
                              .span = queued.extent.span,
                              .content = PossibleStore::Content::word,
                              .word = queued.word,
                              .cpu = thread};
    if (drain == nullptr || i < drain->item) {
      future_->note_store(store);
    } else if (i == drain->item) {
      const bool has_pieces =
          drain->bytes.size() < store.span.size() ? queued.grain != Grain::none : queued.grain == Grain::word;
      if (has_pieces || held_->as_one)
        held_->as_one ? future_->note_own_store(store) : future_->note_store(store);
    } else {
      is_sibling &= queued.follows_sibling;
      const bool stays =
          !is_sibling && !queued.write_combining && (queued.release || holds_back_stores(thread));
      if (!stays) future_->note_store(store);
    }
  }
}

// The thread's held store, if it has one. The thread then cannot pass a post, a signal or a barrier.
const Event* ThreadFuture::held_drain(ThreadId thread) const {
  const Event* found = nullptr;
  held_->for_each_event([&](const Event& event) {
    const bool is_own = event.kind == EventKind::drain_store && event.owner == resource(thread);
    if (is_own && (found == nullptr || event.item < found->item)) found = &event;
  });
  return found;
}

// No cached store of a later step can pass the one that is held.
bool ThreadFuture::holds_back_stores(ThreadId thread) const {
  const Event* drain = held_drain(thread);
  const Machine& machine = state_->machine();
  if (drain == nullptr || machine.cpu_of(thread) != CpuModel::x86) return false;
  const StoreQueue& queue = machine.store_queue(thread);
  return !queue.stores()[drain->item].on_gpu && !queue.awaits_siblings(drain->item);
}

void ThreadFuture::note_cpu_store(ThreadId thread, PossibleStore store, bool may_pass) {
  store.cpu = thread;
  future_->note({Use::issue, resource(store.buffer), store.span, thread});
  // A store that stays in the queue is still seen by the thread's own loads.
  !may_pass&& holds_back_stores(thread) ? future_->note_own_store(store) : future_->note_store(store);
}

void ThreadFuture::note_cpu_read(ThreadId thread, BufferId buffer, Span span) {
  future_->note({Use::read, resource(buffer), span, thread});
  if (state_->machine().is_weak(thread)) future_->note({Use::load_stale, resource(buffer), span});
}

// ---- Queues

// No other thread takes entries from the CQ, and no reset takes them away.
bool ThreadFuture::is_sole_taker(ThreadId thread, CqId cq) const {
  const Device& device = state_->device();
  const auto clears = [&](const MayAccess::QpChange& change) {
    return change.change != op::QpChange::drain && device.exists(change.qp) &&
           (device.qp(change.qp).spec.send_cq == cq || device.qp(change.qp).spec.recv_cq == cq);
  };
  for (std::size_t i = 0; i < state_->thread_count(); ++i) {
    const auto other = id_at<ThreadId>(i);
    if (state_->machine().node_of(other) != device.cq(cq).node ||
        enabled_->thread(other).readiness == Readiness::stopped || held_->holds(other))
      continue;
    const MayAccess& access = state_->program().may_access(other, state_->state(other));
    if (std::ranges::any_of(access.changes, clears)) return false;
    if (other != thread &&
        (access.anything || is_listed(access.awaited_cqs, cq) || is_listed(access.probed_cqs, cq)))
      return false;
  }
  return true;
}

void ThreadFuture::note_receive(QpId qp, std::optional<SrqId> srq, std::span<const MayAccess::Range> ranges,
                                const ReceiveRequest* request) {
  const Device& device = state_->device();
  if (srq ? device.exists(*srq) : device.exists(qp))
    nic_->post_receive(srq ? receive_queue(device, *srq) : resource(qp), ranges, request);
}

// ---- The rest of a thread's code

void ThreadFuture::note_may_access(ThreadId thread, const ThreadState& state) {
  const MayAccess& access = state_->program().may_access(thread, state);
  if (is_listed(entered_, {thread, &access})) return;
  entered_.emplace_back(thread, &access);
  if (access.anything) return future_->note_anything();

  const Device& device = state_->device();
  const bool is_weak = state_->machine().is_weak(thread);
  if (is_weak) future_->note({Use::order_point, resource(state_->machine().node_of(thread))});
  for (const MayAccess::Range& range : access.loads) note_cpu_read(thread, range.buffer, span_of(range));
  for (const MayAccess::Range& range : access.stores)
    note_cpu_store(thread, {range.buffer, span_of(range)}, access.combines_stores);
  for (const CqId cq : access.awaited_cqs) {
    if (device.exists(cq)) future_->note({Use::take_entry, channel(device, cq)});
  }
  for (const CqId cq : access.probed_cqs) {
    if (!device.exists(cq)) continue;
    future_->note({Use::take_entry, channel(device, cq)});
    future_->note({Use::probe, channel(device, cq)});
  }
  for (const SignalId signal : access.signals_taken) future_->note({Use::take_signal, resource(signal)});
  note_life_cycle(thread, access);
  if (held_drain(thread) != nullptr || future_->conflict()) return;

  for (const MayAccess::Post& post : access.posts) {
    nic_->post(post);
    if (!is_weak || !is_message(post.opcode)) continue;
    for (const MayAccess::Range& range : post.local)
      future_->note({Use::load_stale, resource(range.buffer), span_of(range)});
  }
  for (const MayAccess::Receive& receive : access.receives)
    note_receive(receive.qp, receive.shared ? std::optional{receive.srq} : std::nullopt, receive.local,
                 nullptr);
  for (const SignalId signal : access.signals_given) future_->note_signals(signal, Tally::many);
  for (const BarrierId barrier : access.barriers) future_->note_arrival(thread, barrier);
}

void ThreadFuture::note_life_cycle(ThreadId thread, const MayAccess& access) {
  const std::uint32_t node = resource(state_->machine().node_of(thread));
  if (access.flushes_gpu) future_->note({Use::gpu_queue, node});
  if (access.takes_async_events) future_->note({Use::async_event, node});
  for (const SrqId srq : access.armed_srqs) nic_->arm(srq);
  for (const auto& [qp, peer] : access.connections) nic_->connect(qp, peer);
  for (const auto& [qp, change] : access.changes) nic_->change(qp, change);
  if (held_drain(thread) != nullptr) return;
  if (!access.registered.empty() || !access.deregistered.empty()) future_->note({Use::pin, node});
  for (const BufferId buffer : access.registered) nic_->add_key(buffer, access.registers_relaxed);
  for (const BufferId buffer : access.deregistered) nic_->remove_key(buffer, everywhere);
}

}  // namespace verbcheck::model
