// Which messages may take receives, where they land, and what they complete with.
#include "model/check/reduction/nic_future.hpp"

namespace verbcheck::model {

const ReceiveQueue& NicFuture::receives(std::uint32_t queue) const {
  return queue < qps_.size() ? device_->qps()[queue].receives : device_->srqs()[queue - qps_.size()].receives;
}

void NicFuture::find_supplies() {
  future_receives_.clear();
  future_rooms_.clear();
  takers_.clear();
  demands_.assign(qps_.size() + device_->srqs().size(), {});
  for (std::uint32_t queue = 0; queue < demands_.size(); ++queue) {
    demands_[queue].supply.count = static_cast<std::uint32_t>(receives(queue).posted.size());
    demands_[queue].is_armed = queue >= qps_.size() && device_->srqs()[queue - qps_.size()].limit != 0;
  }
}

void NicFuture::post_receive(std::uint32_t queue, std::span<const MayAccess::Range> ranges,
                             const ReceiveRequest* request) {
  future_->note({Use::post_receive, queue});
  for (const MayAccess::Range& range : ranges) {
    future_->note({Use::use_key, resource(range.buffer), span_of(range)});
    future_receives_.push_back({queue, {range.buffer, span_of(range)}});
  }
  if (errors_are_allowed_)
    future_rooms_.emplace_back(queue, request != nullptr ? std::optional{request->local} : std::nullopt);
  demands_[queue].supply.add(request != nullptr ? 1 : Tally::many);
  note_id(demands_[queue], request != nullptr ? std::optional{request->id} : std::nullopt);
  for (QpFuture& pair : qps_) pair.is_outdated |= pair.is_starved;
  future_->mark_changed();
}

void NicFuture::arm(SrqId id) {
  if (!device_->exists(id)) return;
  future_->note({Use::arm_srq, receive_queue(*device_, id)});
  demands_[receive_queue(*device_, id)].is_armed = true;
  future_->mark_changed();
}

// Where messages are delivered in order, each earlier one that has yet to take a receive takes one first.
bool NicFuture::is_starved(const Subject& subject, const Earlier& earlier) {
  if (!subject.pending.has_all({Stage::deliver, Stage::notify}) || !subject.is_reliable() ||
      subject.any_of() != nullptr || responder_of(subject) == nullptr)
    return false;
  QpFuture& own = qps_[index_of(subject.id)];
  const bool is_in_line = subject.rules.has(Rule::delivery_order) && own.fails_from == never;
  const Demand& demand = demands_[receive_queue(*device_, subject.request.responder)];
  if ((is_in_line ? earlier.takers : 0) < demand.supply.count) return false;
  return own.is_starved = true;
}

bool NicFuture::waits_for_ever(const Subject& subject) const {
  return device_->waits_for_receives(subject.pair) && !ports_may_flap_ &&
         device_->reaches_responder(subject.request, subject.id) &&
         !qps_[index_of(subject.request.responder)].may_close;
}

void NicFuture::note_taker(const Subject& subject) {
  const Request& request = subject.request;
  const std::uint32_t queue = receive_queue(*device_, request.responder);
  future_->note({Use::take_receive, queue});
  Demand& demand = demands_[queue];
  demand.takers.add(subject.count());
  demand.is_impatient |= !device_->waits_for_receives(subject.pair);
  if (request.work.opcode == Opcode::send) {
    const ByteCount header = subject.pair.spec.service == Service::ud ? datagram_header_size : 0;
    demand.has_send = true;
    demand.longest_send =
        std::max(demand.longest_send, subject.any_of() != nullptr ? everywhere.end : header + request.size);
  }
  if (!errors_are_allowed_) return;
  const auto is_same = [&](const Taker& taker) {
    return taker.id == subject.id && taker.responder == request.responder && taker.number <= subject.number;
  };
  if (std::ranges::none_of(takers_, is_same))
    takers_.push_back({queue, subject.id, request.responder, subject.number});
}

void NicFuture::note_notification(Subject& subject, Earlier& earlier, bool is_fresh) {
  const Request& request = subject.request;
  const QueuePair* responder = responder_of(subject);
  if (responder == nullptr) return;
  const bool is_delivered = !subject.pending.has(Stage::deliver);
  if (is_delivered && subject.stuck.has(Stage::notify))
    qps_[index_of(subject.id)].unnotified = request.responder;

  const CqId cq = responder->spec.recv_cq;
  const bool is_ordered = subject.is_reliable() && subject.rules.has(Rule::responder_order);
  if (is_fresh && subject.does(Stage::notify)) {
    future_->note_entries(cq, subject.count());
    if (device_->traits().habits.frees_slots_unpolled)
      future_->note({Use::take_entry, channel(*device_, cq)});
    if (const std::optional<std::uint64_t> id = receive_id(subject, earlier)) {
      Completion completion = receive_completion(subject.id, request, responder->spec.service);
      completion.id = *id;
      subject.entered.receive_entry =
          future_->list_entry({cq, completion, is_ordered ? earlier.receive_entry : 0},
                              is_ordered && subject.foreseen == nullptr);
    } else {
      future_->note_unknown_entries(cq);
    }
  }
  // A message that may fail while later ones go on is not sure to come before them.
  const bool halts_later_ones =
      subject.rules.has(Rule::delivery_order) && !device_->traits().habits.survives_remote_errors;
  if (is_delivered || halts_later_ones) earlier.receive_entry = subject.entered.receive_entry;
  if (is_delivered && subject.is_reliable())
    qps_[index_of(request.responder)].accepted_entry = subject.entered.receive_entry;
  if (!is_delivered) ++earlier.takers;
}

std::optional<std::uint64_t> NicFuture::receive_id(const Subject& subject, const Earlier& earlier) {
  if (!subject.pending.has(Stage::deliver)) return subject.request.receive_id;
  const QueuePair& responder = *responder_of(subject);
  if (subject.any_of() != nullptr || responder.spec.srq) return std::nullopt;
  const Ring<Receive>& posted = responder.receives.posted;
  const bool is_in_line = subject.foreseen == nullptr && subject.is_reliable() &&
                          subject.rules.has(Rule::delivery_order) &&
                          !device_->traits().habits.survives_remote_errors;
  if (is_in_line && earlier.takers < posted.size())
    return posted[posted.first_number() + earlier.takers].work.id;

  return common_id(subject.request.responder);
}

std::optional<std::uint64_t> NicFuture::common_id(QpId id) {
  const QueuePair& pair = device_->qps()[index_of(id)];
  Demand& demand = demands_[index_of(id)];
  if (!demand.relies_on_id) {
    for (const Receive& receive : pair.receives.posted) note_id(demand, receive.work.id);
    demand.relies_on_id = pair.spec.recv_cq;
  }
  return demand.ids_differ ? std::nullopt : demand.id;
}

void NicFuture::note_id(Demand& demand, std::optional<std::uint64_t> id) {
  demand.ids_differ |= !id || demand.id.value_or(*id) != *id;
  demand.id = id;
  if (demand.ids_differ && demand.relies_on_id) future_->note_unknown_entries(*demand.relies_on_id);
}

// What depends on the totals: where SENDs land, and whether the queue can run empty.
void NicFuture::settle_receives(std::uint32_t queue) {
  Demand& demand = demands_[queue];
  const Ring<Receive>& posted = receives(queue).posted;
  const bool may_run_out = demand.is_cleared || demand.takers.count > posted.size();
  const std::size_t taken = std::min<std::size_t>(demand.takers.count, posted.size());
  if (may_run_out && demand.is_impatient) future_->note({Use::miss_receive, queue});
  if (demand.is_armed) future_->note_async_event(device_->srqs()[queue - qps_.size()].node);
  for (std::size_t i = 0; demand.has_send && future_->minds(Use::use_key) && i < taken; ++i) {
    for (const Segment& segment : posted[posted.first_number() + i].work.local)
      future_->note({Use::use_key, resource(segment.at.buffer), span_of(segment)});
  }

  const bool may_refuse = errors_are_allowed_ && demand.has_send && may_refuse_sends(queue);
  for (const Taker& taker : takers_) {
    if (taker.queue != queue) continue;
    const QueuePair& sender = device_->qps()[index_of(taker.id)];
    if (may_refuse) note_refusal(taker.id, taker.number, taker.responder);
    if (may_run_out && sender.spec.service == Service::rc && !device_->waits_for_receives(sender))
      note_failure(taker.id, taker.number);
  }

  if (!demand.is_written) return;
  for (; demand.receives_written < taken; ++demand.receives_written) {
    for (const Segment& segment : posted[posted.first_number() + demand.receives_written].work.local)
      note_store(nullptr, {segment.at.buffer, span_of(segment)});
  }
  for (FutureReceive& receive : future_receives_) {
    if (may_run_out && receive.queue == queue && !std::exchange(receive.is_entered, true))
      note_store(nullptr, receive.store);
  }
}

bool NicFuture::may_refuse_sends(std::uint32_t queue) const {
  const Claim claim = queue < qps_.size()
                          ? Claim{device_->qps()[queue].node, device_->qps()[queue].spec.protection_domain}
                          : Claim{device_->srqs()[queue - qps_.size()].node,
                                  device_->srqs()[queue - qps_.size()].spec.protection_domain};
  const auto is_unfit = [&](const Segments& room) {
    return total_size(room) < demands_[queue].longest_send ||
           std::ranges::any_of(room, [&](const Segment& segment) {
             return may_deny(segment, {claim.node, claim.protection_domain, {Right::local_write}});
           });
  };
  for (const Receive& receive : receives(queue).posted) {
    if (is_unfit(receive.work.local)) return true;
  }
  return std::ranges::any_of(future_rooms_, [&](const auto& room) {
    return room.first == queue && (!room.second || is_unfit(*room.second));
  });
}

// A queue pair in error gives its receives back, once no message is using one.
void NicFuture::settle_flushes(QpId id) {
  const QueuePair& pair = device_->qps()[index_of(id)];
  QpFuture& own = qps_[index_of(id)];
  if (held_->holds(EventKind::flush_receive, resource(id), 0) ||
      std::ranges::count(qps_, id, &QpFuture::unnotified) != 0)
    return;
  const std::uint32_t supply = demands_[index_of(id)].supply.count;
  const bool may_owe_event = pair.owes_last_wqe_event || (own.may_close && pair.spec.srq);
  if (may_owe_event || supply != 0) future_->note({Use::respond, resource(id)});
  if (may_owe_event) future_->note_async_event(pair.node);
  if (supply == own.flushed) return;
  if (own.flushed == 0) {
    const std::optional<std::uint64_t> receive = common_id(id);
    const Completion flushed{
        .id = receive.value_or(0), .qp = id, .status = Status::wr_flush_err, .is_receive = true};
    future_->list_entry({pair.spec.recv_cq, flushed, own.accepted_entry, true}, true);
    if (!receive) future_->note_unknown_entries(pair.spec.recv_cq);
  }
  future_->note_entries(pair.spec.recv_cq, supply - std::exchange(own.flushed, supply));
  if (device_->traits().habits.frees_slots_unpolled)
    future_->note({Use::take_entry, channel(*device_, pair.spec.recv_cq)});
}

// Where only polling frees slots, each entry holds one, so a CQ as deep as its queues never overruns.
bool NicFuture::can_overrun(CqId id) const {
  const CompletionQueue& cq = device_->cqs()[index_of(id)];
  const Habits& habits = device_->traits().habits;
  if (habits.frees_slots_unpolled || habits.keeps_entries_of_dead_qps) return true;
  std::uint64_t slots = 0;
  for (const QpId qp : device_->node(cq.node).qps) {
    const QueuePair& pair = device_->qps()[index_of(qp)];
    if (pair.spec.send_cq == id) slots += pair.spec.send_depth;
    if (pair.spec.recv_cq == id) slots += device_->receives_of(pair).depth;
  }
  return slots > cq.depth;
}

}  // namespace verbcheck::model
