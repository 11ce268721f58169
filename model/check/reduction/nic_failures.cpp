// Which requests may fail or be cancelled, and what follows. Where errors are not allowed, a failure ends the
// execution, so only its conflicts are entered.
#include "model/check/reduction/nic_future.hpp"

namespace verbcheck::model {

// ---- What threads do

void NicFuture::add_key(BufferId buffer, bool may_be_relaxed) {
  future_->note({Use::add_key, resource(buffer)});
  const bool is_news = (may_be_relaxed && !may_be_relaxed_) ||
                       (errors_are_allowed_ && std::ranges::count(rekeyed_, buffer) == 0);
  if (!is_news) return;
  may_be_relaxed_ |= may_be_relaxed;
  rekeyed_.push_back(buffer);
  outdate_all();
}

void NicFuture::remove_key(BufferId buffer, Span span) {
  future_->note({Use::remove_key, resource(buffer), span});
  if (!errors_are_allowed_ || std::ranges::count(rekeyed_, buffer) != 0) return;
  rekeyed_.push_back(buffer);
  outdate_all();
}

void NicFuture::connect(QpId id, QpId peer) {
  if (!device_->exists(id)) return;
  future_->note({Use::change_qp, resource(id)});
  future_->note({Use::reset_qp, resource(id)});
  future_->note({Use::respond, resource(peer)});
  QpFuture& own = qps_[index_of(id)];
  if (device_->qp(id).spec.service != Service::ud && own.peer != peer) {
    if (own.peer) return future_->note_anything();
    own.peer = peer;
    for (std::size_t i = 0; i < foreseen_count_; ++i) {
      if (foreseen_[i].id == id) foreseen_[i].entered = {};
    }
  } else if (own.may_connect) {
    return;
  }
  own.may_connect = true;
  outdate_all();
}

void NicFuture::change(QpId id, op::QpChange change) {
  if (!device_->exists(id)) return;
  enter_error(id);
  if (change == op::QpChange::drain) return;
  const QueuePair& pair = device_->qp(id);
  future_->note({Use::reset_qp, resource(id)});
  for (const CqId cq : {pair.spec.send_cq, pair.spec.recv_cq})
    future_->note({Use::take_entry, channel(*device_, cq)});
  if (!std::exchange(demands_[index_of(id)].is_cleared, true)) future_->mark_changed();
  for (std::size_t i = 0; change == op::QpChange::destroy && i < qps_.size(); ++i) {
    if (device_->qps()[i].peer == id) future_->note({Use::reset_qp, resource(i)});
  }
}

// ---- Faults

void NicFuture::note_node_faults() {
  const Machine& machine = state_->machine();
  for (std::size_t i = 0; ports_may_flap_ && i < machine.layout().nodes.size(); ++i)
    future_->note_async_event(id_at<NodeId>(i));
  if (!device_->may_have(Fault::dead_peer)) return;
  for (const NodeId node : machine.layout().faults.mortal) {
    if (device_->is_dead(node)) continue;
    future_->note({Use::kill, resource(node)});
    for (const QpId id : device_->node(node).qps) change(id, op::QpChange::destroy);
  }
}

void NicFuture::note_failures(Subject& subject, const Earlier& earlier) {
  const Request& request = subject.request;
  if (errors_are_allowed_) {
    if (subject.does(Stage::deliver)) check_delivery(subject);
    if (subject.acting.meets({Stage::fetch, Stage::refetch}) || subject.any_of() != nullptr)
      check_local_keys(subject, {});
    if (subject.acting.has(Stage::result)) check_local_keys(subject, device_->rights_for_results());
    if (subject.foreseen != nullptr && device_->is_too_long(subject.pair, request.work))
      note_failure(subject.id, subject.number);
  }
  if (device_->may_have_faults() || ports_may_flap_) note_link_faults(subject, earlier);
  if (request.has_failed() && request.status != Status::wr_flush_err && subject.does(Stage::complete))
    note_failure(subject.id, subject.number);
  if (!may_be_cancelled(subject)) return;

  // Its stages may now end without an event, but for those that the responder has accepted.
  const bool is_accepted = !subject.pending.has(Stage::deliver);
  const bool waits_for_earlier =
      subject.rules.has(Rule::requester_order) && earlier.stuck.has(Stage::complete);
  subject.stuck = subject.held | (is_accepted ? subject.stuck & responder_stages : Stages{});
  if (!subject.pending.has(Stage::complete)) return;
  if (waits_for_earlier || subject.held.has(Stage::complete)) {
    subject.stuck |= subject.pending & Stages{Stage::complete, Stage::failure};
  } else if (!is_flush_unseen(subject.id)) {
    subject.acting.add(Stage::complete);
    close(subject.id);
  }
}

bool NicFuture::may_be_cancelled(const Subject& subject) const {
  return subject.number >= qps_[index_of(subject.id)].fails_from &&
         !(is_flush_unseen(subject.id) && subject.number >= harmless_->item);
}

void NicFuture::note_link_faults(Subject& subject, const Earlier& earlier) {
  const Request& request = subject.request;
  const QueuePair* responder = responder_of(subject);
  // A responder that dies before it has answered leaves a READ or an atomic undelivered.
  if (device_->may_have(Fault::dead_peer) && responder != nullptr &&
      qps_[index_of(request.responder)].may_close &&
      subject.pending.meets({Stage::sample, Stage::atomic_read}))
    note_second_delivery(subject);
  if (!device_->is_exposed(subject.id, request)) return;

  const std::uint32_t owner = resource(subject.id);
  const auto may_have = [&](Fault fault, EventKind kind) {
    return ports_may_flap_ || (device_->may_have(fault) && !held_->holds(kind, owner, subject.number));
  };
  if (ports_may_flap_) {
    future_->note({Use::cancel, owner, only(subject.number)});
    if (subject.is_reliable() && subject.acting.has(Stage::deliver)) note_failure(subject.id, subject.number);
  }
  if (!subject.is_reliable()) {
    if (may_have(Fault::lost_datagram, EventKind::lose_datagram)) note_lost_datagram(subject);
    return;
  }
  if (!subject.pending.has(Stage::complete) || request.has_failed()) return;
  if (!earlier.stuck.has(Stage::complete) && may_have(Fault::link_down, EventKind::lose_link))
    note_failure(subject.id, subject.number);
  if (subject.rules.has(Rule::acknowledged) && !subject.stuck.has(Stage::deliver) &&
      may_have(Fault::lost_ack, EventKind::lose_ack))
    note_lost_ack(subject);
}

void NicFuture::note_lost_ack(Subject& subject) {
  const SendRequest& work = subject.request.work;
  if (work.opcode == Opcode::read && subject.pending.has(Stage::result) && !subject.stuck.has(Stage::sample))
    return note_second_delivery(subject);
  if (!is_message(work.opcode) || work.local.empty()) return;
  future_->note({Use::cancel, resource(subject.id), only(subject.number)});
  for (const Segment& source : work.local) {
    future_->note({Use::claim, resource(source.at.buffer), span_of(source)});
    future_->note({Use::use_key, resource(source.at.buffer), span_of(source)});
  }
  if (errors_are_allowed_) check_local_keys(subject, {});
}

// That also holds back the requests behind it. Those that are only foreseen have had all this entered.
void NicFuture::note_second_delivery(Subject& subject) {
  const SendRequest& work = subject.request.work;
  future_->note({Use::cancel, resource(subject.id), from(subject.number)});
  if (errors_are_allowed_) check_delivery(subject);
  if (subject.foreseen != nullptr || std::exchange(subject.entered.is_repeated, true)) return;
  note_stages(subject, {Stage::deliver});
  note_read(responder_of(subject), work.remote.buffer, span_of(work.remote, subject.request.size));
  for (const Segment& sink : work.local) note_store(&subject.pair, {sink.at.buffer, span_of(sink)});
}

void NicFuture::note_lost_datagram(Subject& subject) {
  const bool is_delivered = !subject.pending.has(Stage::deliver);
  const bool may_be_cut_short = subject.pair.spec.service == Service::uc &&
                                subject.pending.has(Stage::place) &&
                                (is_delivered || subject.does(Stage::deliver));
  if (subject.acting.has(Stage::deliver) || may_be_cut_short)
    future_->note({Use::lose, resource(subject.id), only(subject.number)});
  if (!may_be_cut_short) return;
  subject.stuck = subject.held | (subject.stuck - Stages{Stage::place, Stage::notify});

  // Its receive goes back to the front of the queue.
  const QueuePair* responder = responder_of(subject);
  if (responder == nullptr || !subject.pending.has(Stage::notify) ||
      std::exchange(subject.entered.is_repeated, true))
    return;
  const std::uint32_t queue = receive_queue(*device_, subject.request.responder);
  future_->note({Use::take_receive, queue});
  demands_[queue].is_cleared = true;
  if (!is_delivered || !responder->receive_at_risk) return future_->note({Use::post_receive, queue});
  const ReceiveRequest& receive = responder->receive_at_risk->work;
  post_receive(queue, ranges_of(receive.local), &receive);
}

// ---- Requests that fail by themselves

bool NicFuture::may_deny(Segment segment, const Claim& claim) const {
  segment.key = device_->regions().resolve(segment.key, segment.at.buffer);
  return std::ranges::count(rekeyed_, segment.at.buffer) != 0 ||
         device_->regions().grant(segment, claim) == nullptr;
}

void NicFuture::check_local_keys(const Subject& subject, Rights rights) {
  const Claim claim{subject.pair.node, subject.pair.spec.protection_domain, rights};
  const bool may_fail = subject.any_of() != nullptr ||
                        std::ranges::any_of(subject.request.work.local,
                                            [&](const Segment& segment) { return may_deny(segment, claim); });
  if (may_fail) note_failure(subject.id, subject.number);
}

// Whether a SEND finds a fitting receive is known once all receives are: see `settle_receives`.
void NicFuture::check_delivery(const Subject& subject) {
  const Request& request = subject.request;
  const SendRequest& work = request.work;
  const QueuePair* responder = responder_of(subject);
  const bool stays_reachable =
      device_->reaches_responder(request, subject.id) && !qps_[index_of(request.responder)].may_close;
  if (!stays_reachable && subject.is_reliable()) note_failure(subject.id, subject.number);
  if (responder == nullptr || work.opcode == Opcode::send || !subject.is_reliable()) return;

  const std::uint32_t read_room = responder->spec.max_incoming_reads;
  const Claim claim{responder->node, responder->spec.protection_domain, rights_for(work.opcode),
                    request.responder};
  if (subject.any_of() != nullptr ||
      (!is_message(work.opcode) && read_room != 0 && read_room < device_->read_limit(subject.pair)) ||
      (is_atomic(work.opcode) && work.remote.offset % word_size != 0) ||
      (request.size != 0 && may_deny({work.remote, request.size, work.remote_key}, claim)))
    note_refusal(subject.id, subject.number, request.responder);
}

// ---- What follows

void NicFuture::note_refusal(QpId id, std::uint64_t number, QpId responder) {
  const QueuePair& pair = device_->qps()[index_of(responder)];
  if (pair.spec.service == Service::rc) note_failure(id, number);
  future_->note_unknown_entries(pair.spec.recv_cq);
  if (pair.spec.service == Service::ud || device_->traits().habits.survives_remote_errors) return;
  future_->note_async_event(pair.node);
  enter_error(responder);
}

// The queue pair enters the error state when the request completes, or at once if it may be complete already.
void NicFuture::note_failure(QpId id, std::uint64_t number) {
  const QueuePair& pair = device_->qps()[index_of(id)];
  if (!pair.message_rules.has(Rule::requester_order)) number = 0;
  if (!errors_are_allowed_) return future_->note({Use::cancel, resource(id), from(number)});
  if (pair.message_rules.has(Rule::acknowledged)) return cancel_from(id, number);
  future_->note_async_event(pair.node);
  enter_error(id);
}

void NicFuture::cancel_from(QpId id, std::uint64_t number) {
  QpFuture& own = qps_[index_of(id)];
  if (number >= own.fails_from) return;
  future_->note({Use::cancel, resource(id), from(number)});
  own.fails_from = number;
  own.is_outdated = true;
  future_->mark_changed();
}

void NicFuture::enter_error(QpId id) {
  cancel_from(id, 0);
  close(id);
}

void NicFuture::close(QpId id) {
  if (is_flush_unseen(id) || std::exchange(qps_[index_of(id)].may_close, true)) return;
  future_->note({Use::change_qp, resource(id)});
  outdate_all();
}

}  // namespace verbcheck::model
