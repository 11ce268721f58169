// Which events may happen. The order of stages is in request.hpp; here are the conditions that depend on
// more.
#include "model/device/device.hpp"

namespace verbcheck::model {
namespace {

// The offset in its buffer of the byte that lies at `offset` in the message, and how much of that target is
// before it.
[[gnu::noinline]] std::pair<ByteCount, ByteCount> target_position(const Request& request, ByteCount offset) {
  std::pair<ByteCount, ByteCount> position;
  for_each_target(request, {offset, offset + 1}, [&](const Target& target, const Extent& extent, Span) {
    position = {extent.span.begin, extent.span.begin - target.extent.span.begin};
  });
  return position;
}

template <class Offer>
void offer_results(const Request& request, Offer offer) {
  for (Span left : request.unstored) {
    for (const Span unread : request.unread) {
      if (!unread.overlaps(left)) continue;
      offer(Span{left.begin, unread.begin});
      left.begin = unread.end;
    }
    offer(left);
  }
}

}  // namespace

bool Device::is_optional(EventKind kind) {
  return kind == EventKind::place_again || kind == EventKind::lose_datagram || kind == EventKind::lose_ack ||
         kind == EventKind::lose_link || kind == EventKind::kill_node || kind == EventKind::place_deferred ||
         kind == EventKind::merge_events || kind == EventKind::port_down;
}

void Device::list_events(std::vector<Event>& events) const {
  for (std::size_t i = 0; i < qps_.size(); ++i) list_events(id_at<QpId>(i), events);
  for (std::size_t i = 0; i < gpu_stores_.size(); ++i) {
    if (is_first_to_gpu(i))
      events.push_back({EventKind::reach_gpu, static_cast<std::uint32_t>(gpu_stores_[i].node), i});
  }
  for (std::size_t i = 0; i < cqs_.size(); ++i) {
    for (Event merging{EventKind::merge_events, static_cast<std::uint32_t>(i), 1};
         merging.item < cqs_[i].events.size(); ++merging.item) {
      if (repeats_event(merging)) events.push_back(merging);
    }
  }
  if (may_have(Fault::port_flap) || is_any_port_down()) list_port_events(events);
}

void Device::list_events(QpId id, std::vector<Event>& events) const {
  const QueuePair& pair = qps_[index_of(id)];
  for (std::uint64_t number = pair.requests.first_number(); number < pair.requests.next_number(); ++number) {
    list_events(id, number, events);
  }
  if (may_flush_receive(pair)) events.push_back({EventKind::flush_receive, static_cast<std::uint32_t>(id)});
  list_deferred(id, events);
}

void Device::list_events(QpId id, std::uint64_t number, std::vector<Event>& events) const {
  const QueuePair& pair = qps_[index_of(id)];
  const Request& request = pair.requests[number];
  Event event{.owner = static_cast<std::uint32_t>(id), .item = number};
  const auto offer = [&](Span bytes) {
    event.bytes = bytes;
    if (allows(event)) return events.push_back(event);
    // All but a last line that must wait.
    if (!request.work.flags.has(SendFlag::last_line_last) || bytes.empty()) return;
    event.bytes.end -= std::min(bytes.size(), target_position(request, bytes.end - 1).first % line_size + 1);
    if (allows(event)) events.push_back(event);
  };

  for (std::uint32_t bits = request.pending.bits(); bits != 0; bits &= bits - 1) {
    const auto stage = static_cast<Stage>(std::countr_zero(bits));
    if (stage >= Stage::fence || !request.is_due(stage)) continue;
    event.kind = event_of(stage);
    if (stage == Stage::fetch || stage == Stage::sample) {
      for (const Span span : request.unread) offer(span);
    } else if (stage == Stage::place && request.rules.has(Rule::deferrable)) {
      event.kind = EventKind::defer;
      offer({});
    } else if (stage == Stage::place) {
      for (const Span span : request.unstored) offer(span);
    } else if (stage == Stage::result) {
      offer_results(request, offer);
    } else {
      offer({});
      if (stage != Stage::deliver) continue;
      event.kind = EventKind::give_up;
      offer({});
    }
  }
  event.kind = EventKind::place_again;
  for (const Span span : request.repeatable) offer(span);
  if (!may_have_faults() && !is_any_port_down()) return;
  for (const EventKind fault : {EventKind::lose_datagram, EventKind::lose_ack, EventKind::lose_link}) {
    event.kind = fault;
    offer({});
  }
}

bool Device::allows(const Event& event) const {
  switch (event.kind) {
    case EventKind::reach_gpu: return event.item < gpu_stores_.size() && is_first_to_gpu(event.item);
    case EventKind::place_deferred: return may_place_deferred(event);
    case EventKind::merge_events: return repeats_event(event);
    case EventKind::port_down: return may_flap(event);
    case EventKind::port_up:
      return event.item < unlimited && node(id_at<NodeId>(event.owner)).ports_down.has(event.item);
    default: break;
  }
  if (event.owner >= qps_.size()) return false;
  const QueuePair& pair = qps_[event.owner];
  if (event.kind == EventKind::flush_receive) return may_flush_receive(pair);
  if (!concerns_request(event.kind) || !pair.requests.holds(event.item)) return false;
  return is_stage(event.kind) ? allows_stage(pair, pair.requests[event.item], event)
                              : allows_other(pair, event);
}

[[gnu::noinline]] bool Device::is_behind_gpu_stores(const QueuePair& pair, Event event) const {
  const Request& request = pair.requests[event.item];
  if (event.kind == EventKind::sample || event.kind == EventKind::atomic_read)
    return waits_for_gpu(qps_[index_of(request.responder)], request.work.remote_key);
  const auto is_flushed = [&](const Segment& source, ByteCount, Span) {
    return !waits_for_gpu(pair, source.key);
  };
  return event.kind == EventKind::fetch && !for_each_local(request.work.local, event.bytes, is_flushed);
}

[[gnu::noinline]] bool Device::allows_other(const QueuePair& pair, const Event& event) const {
  const Request& request = pair.requests[event.item];
  const Stages pending = request.pending;
  const bool is_reliable = pair.spec.service == Service::rc;
  const bool is_outstanding = pending.has(Stage::complete) && !request.has_failed();
  const auto id = id_at<QpId>(event.owner);

  switch (event.kind) {
    case EventKind::defer: return request.rules.has(Rule::deferrable) && request.is_due(Stage::place);
    case EventKind::give_up: return may_give_up(pair, id, request);
    case EventKind::place_again: return request.repeatable.offers(event.bytes, false);
    case EventKind::lose_datagram:
      // A UC message has many packets, so its rest can be lost after a part has been placed.
      return may_suffer(Fault::lost_datagram, id, request) && !is_reliable &&
             (request.is_due(Stage::deliver) ||
              (pair.spec.service == Service::uc && request.is_delivered() && pending.has(Stage::place)));
    case EventKind::lose_ack:
      if (!may_suffer(Fault::lost_ack, id, request) || !request.rules.has(Rule::acknowledged) ||
          !is_outstanding || !request.is_delivered())
        return false;
      // An atomic that is asked for again is answered from what the responder remembers.
      if (request.work.opcode == Opcode::read)
        return pending.has(Stage::result) && !pending.has(Stage::sample);
      return is_message(request.work.opcode) && !request.work.local.empty() && !pending.has(Stage::refetch);
    case EventKind::lose_link:
      return may_suffer(Fault::link_down, id, request) && is_reliable && is_outstanding &&
             !request.earlier.has(Stage::complete);
    default: return false;
  }
}

[[gnu::flatten]] bool Device::may_store(const Request& request, Span bytes) {
  const SpanSet& left = request.unstored;
  if (!left.offers(bytes, request.rules.has(Rule::line_order))) return false;
  if (request.work.flags.has(SendFlag::last_line_last) && bytes.end == request.size) {
    if (left.begin()->begin != bytes.begin) return false;
  }
  if (!request.rules.has(Rule::block_order) || !is_message(request.work.opcode)) return true;
  const auto [address, before] = target_position(request, bytes.begin);
  return !left.overlaps({bytes.begin - std::min(address % block_size, before), bytes.begin});
}

[[gnu::flatten]] bool Device::may_deliver(const QueuePair& pair, QpId id, const Request& request) const {
  if (is_local(request.work.opcode)) return may_rekey(request);
  if (!is_message(request.work.opcode) && pair.reads_in_flight >= read_limit(pair)) return false;
  return reaches_responder(request, id) &&
         !(request.work.takes_receive() && receives_of(qps_[index_of(request.responder)]).empty());
}

bool Device::may_give_up(const QueuePair& pair, QpId id, const Request& request) const {
  if (!request.is_due(Stage::deliver) || is_local(request.work.opcode)) return false;
  if (pair.spec.service != Service::rc) return !may_deliver(pair, id, request);
  if (!reaches_responder(request, id)) {
    return !(traits_->habits.retries_for_ever && pair.spec.retry_count == retry_for_ever);
  }
  return !waits_for_receives(pair) && request.work.takes_receive() &&
         receives_of(qps_[index_of(request.responder)]).empty();
}

[[gnu::noinline]] bool Device::may_read_atomically(const QueuePair& pair, std::uint64_t number) const {
  const Request& atomic = pair.requests[number];
  const QueuePair& responder = qps_[index_of(atomic.responder)];
  if (node(responder.node).in_atomic.has(responder.spec.nic)) return false;
  if (!atomic.rules.has(Rule::responder_order) || !atomic.earlier.has(Stage::place)) return true;

  for (std::uint64_t before = pair.requests.first_number(); before < number; ++before) {
    const Request& message = pair.requests[before];
    if (!message.pending.has(Stage::place)) continue;
    for (const Target& target : message.targets) {
      if (target.extent.overlaps(atomic.targets.front().extent)) return false;
    }
  }
  return true;
}

bool Device::may_flush_receive(const QueuePair& pair) const {
  return pair.state == QpState::error && pair.receives_in_use == 0 &&
         (pair.owes_last_wqe_event || !pair.receives.empty());
}

[[gnu::noinline]] bool Device::is_first_to_gpu(std::size_t index) const {
  const GpuStore& store = gpu_stores_[index];
  return std::none_of(gpu_stores_.data(), &store, [&](const GpuStore& other) {
    return other.node == store.node && other.nic == store.nic;
  });
}

// A NIC's read of GPU memory pushes its earlier stores there ahead of it.
bool Device::waits_for_gpu(const QueuePair& reader, Key key) const {
  const Region* region = regions_.find(key);
  return region != nullptr && region->memory == MemoryKind::gpu &&
         std::any_of(gpu_stores_.begin(), gpu_stores_.end(), [&](const GpuStore& store) {
           return store.node == reader.node && store.nic == reader.spec.nic;
         });
}

}  // namespace verbcheck::model
