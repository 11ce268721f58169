// The responder's decision on a request that has arrived.
#include <fmt/core.h>

#include "model/device/device.hpp"

namespace verbcheck::model {
namespace {

Segment remote_segment(const Request& request) {
  return {request.work.remote, request.size, request.work.remote_key};
}

// All packets of a message but the last must be exactly as long as their receiver's path MTU.
std::optional<Device::Refusal> refusal_by_terms(const Request& request, const Terms& own,
                                                const Terms& theirs) {
  const Opcode opcode = request.work.opcode;
  if (own.path_mtu != theirs.path_mtu && request.size > std::min(own.path_mtu, theirs.path_mtu)) {
    const bool is_read = opcode == Opcode::read;
    return Device::Refusal{
        .status = is_read ? Status::loc_len_err : Status::rem_inv_req_err,
        .reason =
            fmt::format("its queue pair has path MTU {} and the responder's has {}, so a message of {} bytes "
                        "has packets of the wrong length",
                        own.path_mtu, theirs.path_mtu, request.size),
        .is_requesters = is_read};
  }
  if (opcode == Opcode::send || request.size == 0 || theirs.rights.has_all(rights_for(opcode)))
    return std::nullopt;
  return Device::Refusal{Status::rem_access_err, "the responder's qp_access_flags do not allow it"};
}

// InfiniBand has no NAK for this error (its class J), so the requester's retries run out. iWARP ends the
// stream.
Device::Refusal refusal_of_invalidation(const std::string& reason, const Habits& habits) {
  if (habits.completes_unacknowledged)
    return {Status::rem_access_err, "at the responder, " + reason, Status::mw_bind_err};
  return {habits.no_answer, "the responder sends no answer, because " + reason, Status::mw_bind_err};
}

// Where in the receive the message goes.
Span received_span(const Request& request, const QueuePair& responder) {
  const ByteCount start = responder.spec.service == Service::ud ? datagram_header_size : 0;
  return {start, start + request.size};
}

}  // namespace

bool Device::reaches_responder(const Request& request, QpId requester) const {
  if (index_of(request.responder) >= qps_.size()) return false;
  const QueuePair& from = qps_[index_of(requester)];
  const QueuePair& to = qps_[index_of(request.responder)];
  if (!to.is_connected() || to.spec.service != from.spec.service) return false;
  if (is_any_port_down() && is_cut_off(requester, request)) return false;
  if (to.is_connectionless()) return !to.terms.qkey || *to.terms.qkey == request.work.operand;
  // A link drops a packet that is longer than its ports' MTU.
  if (std::min<ByteCount>(request.size, from.terms.path_mtu) > traits_->limits.max_datagram) return false;
  // UC takes any sequence number at the start of a message.
  return from.peer == request.responder && to.peer == requester &&
         (from.terms.send_psn == to.terms.receive_psn || to.spec.service == Service::uc);
}

std::optional<Device::Refusal> Device::refusal_at_delivery(const QueuePair& requester,
                                                           const Request& request) const {
  const QueuePair& responder = qps_[index_of(request.responder)];
  const SendRequest& work = request.work;
  if (requester.terms.path_mtu != 0) {
    if (auto refusal = refusal_by_terms(request, requester.terms, responder.terms)) return refusal;
  }
  if (work.flags.has(SendFlag::invalidate)) {
    if (const auto reason = invalidation_refusal(responder, work.remote_key))
      return refusal_of_invalidation(*reason, traits_->habits);
  }
  if (work.opcode == Opcode::send) return refusal_by_receive(request, responder);

  const std::uint32_t read_room = responder.spec.max_incoming_reads;
  if (!is_message(work.opcode) && read_room != 0 && requester.reads_in_flight >= read_room) {
    return Refusal{Status::rem_inv_req_err,
                   fmt::format("the responder takes only {} READs and atomics at once", read_room)};
  }
  if (is_atomic(work.opcode) && work.remote.offset % word_size != 0) {
    return Refusal{Status::rem_inv_req_err,
                   fmt::format("the word at offset {} is not aligned to 8 bytes", work.remote.offset)};
  }
  const Claim claim{responder.node, responder.spec.protection_domain, rights_for(work.opcode),
                    request.responder};
  if (request.size == 0 || regions_.grant(remote_segment(request), claim) != nullptr) return std::nullopt;
  // The key is checked at a WRITE's first packet, and the immediate, which takes the receive, is in its last.
  const bool fails_receive = work.takes_receive() && requester.spec.service == Service::rc &&
                             request.size <= requester.terms.path_mtu;
  return Refusal{Status::rem_access_err,
                 "at the responder, " + regions_.denial(remote_segment(request), claim),
                 fails_receive ? Status::loc_access_err : Status::success};
}

[[gnu::noinline]] std::optional<Device::Refusal> Device::refusal_by_receive(
    const Request& request, const QueuePair& responder) const {
  const Segments& room = receives_of(responder).oldest().work.local;
  const Span needed = received_span(request, responder);
  const Habits& habits = traits_->habits;
  if (needed.end > total_size(room)) {
    // InfiniBand drops such a datagram and keeps the receive (its class D), unless the queue is shared.
    const bool keeps_receive = responder.spec.service == Service::ud && !responder.spec.srq &&
                               !habits.survives_remote_errors && !has_first_release_rules_;
    return Refusal{habits.short_receive_at_sender,
                   fmt::format("it needs {} bytes, but the receive has {}", needed.end, total_size(room)),
                   keeps_receive ? Status::success : habits.short_receive_at_receiver};
  }
  const std::optional<SrqId> shared = responder.spec.srq;
  const Claim claim{responder.node,
                    shared ? srq(*shared).spec.protection_domain : responder.spec.protection_domain,
                    {Right::local_write}};
  std::optional<Refusal> refusal;
  for_each_local(room, needed, [&](const Segment& sink, ByteCount offset, Span part) {
    const Segment used{{sink.at.buffer, sink.at.offset + offset}, part.size(), sink.key};
    if (regions_.grant(used, claim) == nullptr) {
      refusal = {Status::rem_op_err, "in the receive's memory, " + regions_.denial(used, claim),
                 habits.bad_local_key};
    }
    return !refusal;
  });
  return refusal;
}

[[gnu::flatten]] void Device::deliver(const Handle& at) {
  Request& request = at.request;
  if (is_local(request.work.opcode)) return rekey(at);
  if (const auto refusal = refusal_at_delivery(at.pair, request)) return refuse(at, *refusal);
  if (at.pair.terms.path_mtu != 0) count_packets(at);

  const auto add_target = [&](const Segment& segment, ByteCount offset, Span part) {
    const Region& region = *regions_.find(segment.key);
    request.targets.push_back({region.extent(segment.at.offset + offset, part.size()), segment.key});
    // A READ's lines are stored in its local region, whose ordering is what counts.
    if (region.spec.relaxed && request.work.opcode != Opcode::read) request.rules -= placement_rules;
    return true;
  };
  const QueuePair& responder = qps_[index_of(request.responder)];
  if (request.work.opcode == Opcode::send) {
    for_each_local(receives_of(responder).oldest().work.local, received_span(request, responder), add_target);
    request.rules.set(Rule::deferrable, is_deferrable(request));
    if (request.work.flags.has(SendFlag::invalidate) && regions_.is_live(request.work.remote_key))
      regions_.remove(request.work.remote_key);
  } else if (request.size != 0) {
    add_target(remote_segment(request), 0, {0, request.size});
  }
  if (request.work.opcode == Opcode::read && regions_.any_relaxed()) {
    for (const Segment& sink : request.work.local) {
      const Region* region = regions_.find(sink.key);
      if (region != nullptr && region->spec.relaxed)
        request.rules -= placement_rules | Rules{Rule::result_order};
    }
  }
  if (request.work.takes_receive()) take_receive(at);
  finish(at, request.size == 0 ? Stages{Stage::deliver, Stage::place, Stage::sample, Stage::result}
                               : Stages{Stage::deliver});
}

// Both ends count alike. So this shows only once one end has been connected anew without the other.
void Device::count_packets(const Handle& at) {
  Terms& own = at.pair.terms;
  const ByteCount packets = std::max<ByteCount>(1, (at.request.size + own.path_mtu - 1) / own.path_mtu);
  own.send_psn = (own.send_psn + packets) & psn_bits;
  qps_[index_of(at.request.responder)].terms.receive_psn = own.send_psn;
}

[[gnu::noinline]] void Device::take_receive(const Handle& at) {
  QueuePair& responder = qps_[index_of(at.request.responder)];
  ReceiveQueue& queue = receives_to_change(responder);
  at.request.receive_id = queue.oldest().work.id;
  at.request.receive_site = queue.oldest().site;
  if (responder.spec.service == Service::uc) responder.receive_at_risk = queue.oldest();
  queue.take_oldest();
  ++responder.receives_in_use;

  if (!responder.spec.srq) return;
  SharedReceiveQueue& shared = srqs_[index_of(*responder.spec.srq)];
  if (queue.posted.size() < shared.limit) {
    shared.limit = 0;
    raise(shared.node, AsyncEventKind::srq_limit_reached, index_of(*responder.spec.srq));
  }
}

[[gnu::noinline]] void Device::refuse(const Handle& at, const Refusal& refusal) {
  Request& request = at.request;
  const Service service = at.pair.spec.service;
  const bool fails_receive = refusal.receive_status != Status::success;
  if (service != Service::rc && !fails_receive) {
    // Only a short receive refuses a datagram. That is a mistake, and some NICs fail the receive for it.
    if (service == Service::ud && !allowed_.has(ViolationKind::completion_error))
      throw Violation(ViolationKind::completion_error, "the datagram is dropped: " + refusal.reason,
                      request.site);
    return lose(at);
  }

  object_to(request, service == Service::rc ? refusal.status : refusal.receive_status, refusal.reason);
  if (fails_receive) {
    take_receive(at);
    request.receive_status = refusal.receive_status;
    finish(at, {Stage::deliver, Stage::place});
  }
  if (service == Service::rc) fail(at, refusal.status);
  if (service == Service::ud || refusal.is_requesters || traits_->habits.survives_remote_errors) return;

  if (!fails_receive && traits_->habits.reports_remote_errors) {
    const bool is_access = refusal.status == Status::rem_access_err;
    raise(qps_[index_of(request.responder)].node,
          is_access ? AsyncEventKind::qp_access_err : AsyncEventKind::qp_req_err,
          index_of(request.responder));
  }
  enter_error(request.responder);
}

void Device::refuse_delivery(const Event& delivery, const Refusal& refusal) {
  const Handle at = handle(id_at<QpId>(delivery.owner), delivery.item);
  refuse(at, refusal);
  drop_finished_requests(at.pair);
}

void Device::give_up(const Handle& at) {
  if (at.pair.spec.service != Service::rc) return lose(at);
  const bool has_peer = reaches_responder(at.request, at.id);
  const Status status = has_peer ? traits_->habits.no_receive : traits_->habits.no_answer;
  std::string reason = "the peer is gone, in error, or not connected to this queue pair";
  if (is_cut_off(at.id, at.request)) {
    reason = "a port stayed down until the retries ran out";
  } else if (has_peer && (traits_->habits.ignores_rnr_retry || traits_->habits.completes_unacknowledged)) {
    reason = fmt::format("no receive is posted, and {} does not wait for one", traits_->name);
  } else if (has_peer) {
    reason = fmt::format("no receive is posted, and rnr_retry is {}", at.pair.spec.rnr_retry);
  }
  object_to(at.request, status, reason);
  fail(at, status);
}

}  // namespace verbcheck::model
