// The calls that create, change and destroy queues.
#include <fmt/core.h>

#include "exec/device/paths.hpp"
#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

void require_depth(std::uint32_t depth, std::uint32_t limit) {
  if (depth == 0 || depth > limit) {
    throw CallRefused{EINVAL,
                      fmt::format("the depth is {}, but must be 1 to {}", static_cast<int>(depth), limit)};
  }
}

VerbsDevice::Reply reply_with(Handle created, Descriptor attached) {
  VerbsDevice::Reply reply{{.created = created}};
  reply.attached.push_back(std::move(attached));
  return reply;
}

}  // namespace

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CreateChannel&) {
  Channel channel{channels_.next_handle(), caller.context};
  Reply reply = reply_with(channel.handle, channel.pipe.open_for_program());
  channels_.add(std::move(channel));
  return reply;
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::DestroyChannel& asked) {
  channels_.owned_by(caller.context, asked.channel);
  if (!cqs_.select([&](const Cq& cq) { return cq.channel == asked.channel; }).empty()) {
    throw CallRefused{EBUSY, "a CQ still uses it"};
  }
  channels_.remove(asked.channel);
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CreateCq& asked) {
  require_depth(asked.depth, traits_.limits.max_cq_depth);
  if (asked.channel != Handle::none) channels_.owned_by(caller.context, asked.channel);
  Descriptor memory = shareable_memory(CompletionRing::size_for(asked.depth));
  Cq cq{cqs_.next_handle(), caller.context, asked.channel, caller.site, CompletionRing(memory)};
  device_.create_cq(caller.context, id_of<CqId>(cq.handle), {asked.depth});
  turn_time_ += costs_.create_queue;
  return reply_with(cqs_.add(std::move(cq)).handle, std::move(memory));
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ResizeCq& asked) {
  Cq& cq = cqs_.owned_by(caller.context, asked.cq);
  require_depth(asked.depth, traits_.limits.max_cq_depth);
  // A NIC would have completed what was posted long ago, and the new depth must hold that.
  hasten(caller.context, model::fabric::Haste::all,
         [&](QpId id) { return device_.qps()[index_of(id)].node == caller.context; });
  Descriptor memory = shareable_memory(CompletionRing::size_for(asked.depth));
  CompletionRing ring(memory);
  device_.resize_cq(id_of<CqId>(asked.cq), asked.depth);
  for (std::uint64_t position = cq.polled; position < cq.added; ++position)
    ring.at(position) = cq.ring.at(position);
  ring.added() = cq.added;
  cq.ring = std::move(ring);
  return reply_with(asked.cq, std::move(memory));
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ArmCq& asked) {
  turn_time_ += costs_.arm;
  device_.arm(id_of<CqId>(cqs_.owned_by(caller.context, asked.cq).handle), asked.solicited_only);
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::DestroyCq& asked) {
  const Channel* channel = channels_.find(cqs_.owned_by(caller.context, asked.cq).channel);
  try {
    device_.destroy_cq(id_of<CqId>(asked.cq));
  } catch (const Violation& in_use) {
    throw CallRefused{EBUSY, in_use.what()};
  }
  if (channel != nullptr) channel->pipe.withdraw(asked.cq, false);
  cqs_.remove(asked.cq);
  turn_time_ += costs_.create_queue;
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CreateSrq& asked) {
  if (!traits_.features.has(Feature::srq))
    throw CallRefused{EOPNOTSUPP, "the profile has no shared receive queues"};
  require_depth(asked.spec.depth, std::min(traits_.limits.max_recv_depth, traits_.limits.max_srq_depth));
  const Handle handle = srqs_.next_handle();
  device_.create_srq(caller.context, id_of<SrqId>(handle), asked.spec);
  srqs_.add({handle, caller.context});
  turn_time_ += costs_.create_queue;
  offer_room(QueueKind::shared_receive, handle);
  return {{.created = handle}};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ArmSrq& asked) {
  const auto id = id_of<SrqId>(srqs_.owned_by(caller.context, asked.srq).handle);
  if (asked.limit > device_.srq(id).spec.depth) throw CallRefused{EINVAL, "the limit is beyond the depth"};
  device_.arm_srq(id, asked.limit);
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::QuerySrq& asked) {
  return {{.value = device_.srq(id_of<SrqId>(srqs_.owned_by(caller.context, asked.srq).handle)).limit}};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::DestroySrq& asked) {
  const auto id = id_of<SrqId>(srqs_.owned_by(caller.context, asked.srq).handle);
  try {
    device_.destroy_srq(id);
  } catch (const Violation& in_use) {
    throw CallRefused{EBUSY, in_use.what()};
  }
  contexts_[index_of(caller.context)].async_events->withdraw(asked.srq, true);
  srqs_.remove(asked.srq);
  return {};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::CreateQp& asked) {
  const Context& context = contexts_[index_of(caller.context)];
  QpSpec spec = asked.spec;
  spec.nic = context.port.nic;
  spec.send_cq = id_of<CqId>(cqs_.owned_by(caller.context, asked.send_cq).handle);
  spec.recv_cq = id_of<CqId>(cqs_.owned_by(caller.context, asked.recv_cq).handle);
  if (asked.srq != Handle::none) spec.srq = id_of<SrqId>(srqs_.owned_by(caller.context, asked.srq).handle);
  const Handle handle = qps_.next_handle();
  device_.create_qp(caller.context, id_of<QpId>(handle), spec);
  if (link_ != LinkType::iwarp) device_.move_qp(id_of<QpId>(handle), model::QpState::reset);
  qps_.add({handle, caller.context, caller.site});
  send_queues_.resize(device_.qps().size());
  send_queues_[slot_of(handle)].qp = handle;
  send_queues_[slot_of(handle)].peer.reset();
  nics_.created(id_of<QpId>(handle),
                std::uint64_t{context.process} << 32 | processes_[context.process].qps++);
  turn_time_ += costs_.create_queue;
  offer_room(QueueKind::send, handle);
  offer_room(QueueKind::receive, handle);
  return {{.created = handle}};
}

ibv_qp_state VerbsDevice::state_of(const Qp& qp) const {
  switch (device_.qp(id_of<QpId>(qp.handle)).state) {
    case model::QpState::absent:
    case model::QpState::reset: return IBV_QPS_RESET;
    case model::QpState::created: return IBV_QPS_INIT;
    case model::QpState::receiving: return IBV_QPS_RTR;
    case model::QpState::ready: return IBV_QPS_RTS;
    case model::QpState::error: break;
  }
  return IBV_QPS_ERR;
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ModifyQp& asked) {
  Qp& qp = qps_.owned_by(caller.context, asked.qp);
  if (link_ == LinkType::iwarp) return modify_on_iwarp(caller, qp, asked);
  const auto id = id_of<QpId>(asked.qp);
  const QpSpec spec = device_.qp(id).spec;
  qp.attributes.qp_state = state_of(qp);
  const ibv_qp_attr next = modified(qp.attributes, asked, spec.service, traits_.limits, port_of(qp.context));
  const bool is_taken_down = next.qp_state == IBV_QPS_ERR || next.qp_state == IBV_QPS_RESET;
  if (is_taken_down && lingers(caller.context, asked.qp)) return {.blocked = true};
  qp.attributes = next;
  const bool connects = next.qp_state == IBV_QPS_RTR && !device_.qp(id).is_connectionless();
  turn_time_ += connects ? costs_.connect : costs_.create_queue;
  if (connects) qp.connected_at = caller.site;
  device_.retune(id, is_srd(spec) ? tuned_for_srd(spec, asked) : tuned(spec, qp.attributes));
  device_.set_terms(id, changed(device_.qp(id).terms, asked));
  switch (next.qp_state) {
    case IBV_QPS_INIT: device_.move_qp(id, model::QpState::created); break;
    case IBV_QPS_RTR: connect(qp); break;
    case IBV_QPS_RTS: device_.move_qp(id, model::QpState::ready); break;
    case IBV_QPS_ERR: take_down(caller, qp, op::QpChange::drain); break;
    default:
      if (state_of(qp) != IBV_QPS_RESET) take_down(caller, qp, op::QpChange::reset);
      device_.move_qp(id, model::QpState::reset);
  }
  offer_room(QueueKind::send, asked.qp);
  offer_room(QueueKind::receive, asked.qp);
  return {};
}

void VerbsDevice::connect(const Qp& qp) {
  const auto id = id_of<QpId>(qp.handle);
  const Qp* peer =
      device_.qp(id).is_connectionless() ? nullptr : qps_.find(handle_of_number(qp.attributes.dest_qp_num));
  const ibv_ah_attr& route = qp.attributes.ah_attr;
  bool is_reached = peer != nullptr && reaches(port_of(qp.context), route, port_of(peer->context));
  // Only the later end to connect can compare the two routes.
  if (is_reached && device_.qp(id_of<QpId>(peer->handle)).is_connected()) {
    is_reached = model::is_reverse(path_of(port_of(qp.context), route),
                                   path_of(port_of(peer->context), peer->attributes.ah_attr));
  }
  device_.connect(id, is_reached ? id_of<QpId>(peer->handle) : no_qp, model::QpState::receiving);
  std::optional<Peer>& known = send_queues_[index_of(id)].peer;
  known.reset();
  if (peer != nullptr) known = {peer->handle, peer->context, peer->created_at};
  nics_.recover_soon(id);
}

void VerbsDevice::take_down(Caller caller, const Qp& qp, op::QpChange change) {
  const auto id = id_of<QpId>(qp.handle);
  const QpSpec spec = device_.qp(id).spec;
  // A message that has completed has left its queue pair, and so arrives even if that is taken down.
  nics_.hasten(id, model::fabric::Haste::departed);
  while (!device_.change_qp(id, change)) finish_delivered(qp.context);
  nics_.recover_soon(id);
  for (const CqId cq : {spec.send_cq, spec.recv_cq}) purge_entries(cq, qp.handle, caller);
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::QueryQp& asked) {
  const Qp& qp = qps_.owned_by(caller.context, asked.qp);
  Reply reply{{.attributes = qp.attributes}};
  reply.attributes.qp_state = reply.attributes.cur_qp_state = state_of(qp);
  return reply;
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::DestroyQp& asked) {
  Qp& qp = qps_.owned_by(caller.context, asked.qp);
  if (lingers(caller.context, asked.qp)) return {.blocked = true};
  turn_time_ += costs_.create_queue;
  take_down(caller, qp, op::QpChange::destroy);
  report_end_of_stream(qp);
  contexts_[index_of(caller.context)].async_events->withdraw(asked.qp, false);
  qps_.remove(asked.qp);
  return {};
}

}  // namespace verbcheck::exec
