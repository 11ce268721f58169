// The journal's records, and the room that queues have for more.
#include <fmt/core.h>

#include "exec/device/paths.hpp"
#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"
#include "model/fabric/post_costs.hpp"

namespace verbcheck::exec {
namespace {

std::string text_of(Payload payload) {
  return {reinterpret_cast<const char*>(payload.data()), payload.size()};
}

}  // namespace

double VerbsDevice::read_journal() {
  Journal& journal = board().journal;
  turn_time_ = 0;
  memory_.forget_page();
  for (const std::uint64_t end = journal.end(); journal.has_before(end);) {
    std::visit([this](const auto& record) { take(record, record_payload_); }, journal.take(record_payload_));
  }
  ring_doorbell();
  return turn_time_;
}

void VerbsDevice::ring_doorbell() {
  if (chain_.length == 0) return;
  turn_time_ += costs_.doorbell;
  set_timer(world_.now() + turn_time_, chain_.length > 1 ? Timer::chain_doorbell : Timer::doorbell,
            index_of(chain_.qp), chain_.end);
  chain_.length = 0;
}

// A post that has raced with a reset or a destroy counts as made before it, and so as dropped.
void VerbsDevice::take(const record::Send& send, Payload payload) {
  Qp* qp = qps_.find(send.qp);
  if (qp == nullptr) return;
  ++qp->sends;
  if (!takes_posts(QueueKind::send, *qp)) return;

  const auto id = id_of<QpId>(send.qp);
  SendQueue& queue = send_queues_[index_of(id)];
  Post post{qp->context, send.qp, requests_ + 1, queue.peer, send.source, send.route};
  SendRequest request = request_of(send, payload, buffer_of(qp->context), inline_buffer);
  const std::optional<Malformation> flaw = malformation_of(request, device_.qp(id).spec.service);
  if (!flaw) address(request, send, *qp, post);
  bool accepted = false;
  const auto hand_over = [&] {
    accepted = flaw ? device_.post_malformed(id, request, flaw->status, flaw->reason, send.site, memory_)
                    : device_.post_send(id, request, send.site, memory_);
  };
  try {
    hand_over();
  } catch (const Violation& failure) {
    let_fail({failure.kind, failure.what(), {{"posted", {qp->context, send.site}}}}, false, hand_over);
  }
  if (!accepted) return;

  ++requests_;
  const model::Ring<model::Request>& requests = device_.qp(id).requests;
  if (chooser_.is_explaining()) remember(std::nullopt, post, requests.back());
  while (queue.posts.first_number() < requests.first_number()) queue.posts.pop_front();
  Post& slot = queue.posts.push_back();
  post.payload = std::move(slot.payload);
  if (request.is_inline()) post.payload.assign(payload.begin(), payload.end());
  slot = std::move(post);

  if (chain_.qp != id) ring_doorbell();
  turn_time_ += model::fabric::posting_time(request, costs_);
  chain_ = {id, nics_.posted(id), chain_.length + 1};
  if (!send.has_next) ring_doorbell();
}

// Turns the keys and addresses that a program knows into the device's.
void VerbsDevice::address(SendRequest& request, const record::Send& send, const Qp& qp, Post& post) {
  if (request.opcode == Opcode::bind) return address_binding(request, send, qp.context);
  const model::QueuePair& pair = device_.qp(id_of<QpId>(qp.handle));
  for (Segment& segment : request.local) segment.key = device_key(segment.key);
  const bool has_key = request.opcode != Opcode::send || request.flags.has(SendFlag::invalidate);
  request.remote_key = has_key ? device_key(request.remote_key) : Key::invalid;
  if (pair.is_connectionless()) {
    constexpr std::uint32_t use_own_qkey = 1U << 31;
    request.operand = (send.qkey & use_own_qkey) != 0 ? qp.attributes.qkey : send.qkey;
    const Qp* peer =
        link_ == LinkType::efa ? qps_.in_slot(slot_of(send.destination)) : qps_.find(send.destination);
    if (peer != nullptr) post.peer = {peer->handle, peer->context, peer->created_at};
    post.peer_was_destroyed = link_ == LinkType::efa && qps_.is_vacated(slot_of(send.destination));
    const bool arrives = peer != nullptr && reaches(port_of(qp.context), send.route, port_of(peer->context));
    request.destination = arrives ? id_of<QpId>(peer->handle) : no_qp;
  }
  if (post.peer) request.remote.buffer = buffer_of(post.peer->context);
  if (index_of(request.remote_key) < regions_.size())
    request.remote.offset += regions_[index_of(request.remote_key)].shift;
}

ReceiveRequest VerbsDevice::receive_of(const record::Receive& receive, Payload payload, NodeId context) {
  ReceiveRequest request = request_of(receive, payload, buffer_of(context));
  for (Segment& segment : request.local) segment.key = device_key(segment.key);
  turn_time_ += model::fabric::posting_time(request, costs_);
  return request;
}

void VerbsDevice::take(const record::Receive& receive, Payload payload) {
  if (receive.kind == QueueKind::shared_receive) {
    Srq* srq = srqs_.find(receive.queue);
    if (srq == nullptr) return;
    ++srq->receives;
    device_.post_receive(id_of<SrqId>(srq->handle), receive_of(receive, payload, srq->context), receive.site);
    nics_.posted_receive(id_of<SrqId>(srq->handle));
  } else if (Qp* qp = qps_.find(receive.queue)) {
    ++qp->receives;
    if (!takes_posts(QueueKind::receive, *qp)) return;
    device_.post_receive(id_of<QpId>(qp->handle), receive_of(receive, payload, qp->context), receive.site);
    nics_.posted_receive(id_of<QpId>(qp->handle));
    if (link_ == LinkType::efa) wake_srd_senders(id_of<QpId>(qp->handle));
  }
}

// The device model does not hold a process's bytes, so its own stores at the poll that follows go nowhere.
void VerbsDevice::store_deferred_send(std::uint64_t serial, Caller poller) {
  if (const auto send = deferred_sends_.extract(serial)) {
    memory_.carry_in(nullptr, false, poller);
    Payload bytes = send.mapped().payload;
    for (const model::Target& target : send.mapped().targets) {
      memory_.store(target.extent, bytes.first(target.extent.span.size()));
      bytes = bytes.subspan(target.extent.span.size());
    }
  }
  memory_.carry_nothing();
}

void VerbsDevice::take(const record::Polled& polled, Payload) {
  Cq* cq = cqs_.find(polled.cq);
  for (std::uint32_t i = 0; cq != nullptr && i < polled.count && cq->polled < cq->added; ++i) {
    store_deferred_send(cq->ring.at(cq->polled).deferred_send, {cq->context});
    const Completion entry = *device_.poll(id_of<CqId>(polled.cq), memory_);
    ++cq->polled;
    turn_time_ += costs_.poll;
    const Qp* qp = qps_.in_slot(entry.qp);
    if (qp == nullptr) continue;
    const std::optional<SrqId> shared = device_.qp(entry.qp).spec.srq;
    if (entry.is_receive && shared) {
      offer_room(QueueKind::shared_receive, srqs_.in_slot(*shared)->handle);
    } else {
      offer_room(entry.is_receive ? QueueKind::receive : QueueKind::send, qp->handle);
    }
  }
}

void VerbsDevice::take(const record::Stack& stack, Payload payload) {
  findings_.add_stack(stack.site, text_of(payload));
}

void VerbsDevice::take(const record::Misuse& misuse, Payload payload) {
  const auto context = id_at<NodeId>(misuse.context);
  throw Caught{ViolationKind::invalid_request,
               text_of(payload),
               {{"called", {context, misuse.site}}, {"destroyed", {context, misuse.destroyed_at}}}};
}

void VerbsDevice::take(const record::Refused& refused, Payload payload) {
  findings_.note(text_of(payload), {{"called", {id_at<NodeId>(refused.context), refused.site}}});
}

bool VerbsDevice::takes_posts(QueueKind kind, const Qp& qp) const {
  const model::QueuePair& pair = device_.qp(id_of<QpId>(qp.handle));
  return kind == QueueKind::send ? pair.takes_sends() : pair.takes_receives();
}

std::uint32_t VerbsDevice::offer_room(QueueKind kind, Handle queue) {
  std::uint32_t posted = 0;
  std::uint32_t room = 0;
  if (kind == QueueKind::shared_receive) {
    const model::ReceiveQueue& receives = device_.srq(id_of<SrqId>(queue)).receives;
    posted = srqs_.find(queue)->receives;
    room = receives.depth - receives.slots_used;
  } else {
    const Qp& qp = *qps_.find(queue);
    const model::QueuePair& pair = device_.qp(id_of<QpId>(queue));
    const bool sends = kind == QueueKind::send;
    posted = sends ? qp.sends : qp.receives;
    room = sends ? pair.spec.send_depth - pair.slots_used : pair.receives.depth - pair.receives.slots_used;
    if (!takes_posts(kind, qp)) room = 0;
  }
  board().allowance(kind, queue).store(posted + room, std::memory_order_release);
  return room;
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::AskForRoom& asked) {
  Qp* qp = asked.kind == QueueKind::shared_receive ? nullptr : &qps_.owned_by(caller.context, asked.queue);
  if (qp == nullptr) srqs_.owned_by(caller.context, asked.queue);
  if (qp != nullptr && !takes_posts(asked.kind, *qp)) {
    throw CallRefused{EINVAL, fmt::format("the queue pair is in state {}", name_of(state_of(*qp)))};
  }
  const std::uint32_t room = offer_room(asked.kind, asked.queue);
  if (room >= asked.count) return {};
  turn_time_ += costs_.empty_poll;
  if (asked.kind == QueueKind::send && room == 0) check_drains(caller, *qp);
  throw CallRefused{ENOMEM, traits_.habits.frees_slots_unpolled
                                ? "the queue is full"
                                : "the queue is full, and only polling a completion frees a slot"};
}

}  // namespace verbcheck::exec
