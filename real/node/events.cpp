// Completion events and asynchronous events. Each is acknowledged at once, or destroying its object would
// wait.
#include <fmt/core.h>

#include "real/node/node.hpp"
#include "real/unsupported.hpp"
#include "transport/support.hpp"

namespace verbcheck::real {
namespace {

std::optional<AsyncEventKind> qp_event_kind(ibv_event_type type) {
  switch (type) {
    case IBV_EVENT_QP_FATAL: return AsyncEventKind::qp_fatal;
    case IBV_EVENT_QP_REQ_ERR: return AsyncEventKind::qp_req_err;
    case IBV_EVENT_QP_ACCESS_ERR: return AsyncEventKind::qp_access_err;
    case IBV_EVENT_QP_LAST_WQE_REACHED: return AsyncEventKind::last_wqe_reached;
    default: return std::nullopt;
  }
}

// False if the devices have none.
bool fetch_event(Channel& channel) {
  for (const ChannelHandle& handle : channel.parts) {
    ibv_cq* part = nullptr;
    void* context = nullptr;
    if (ibv_get_cq_event(handle.get(), &part, &context) != 0) continue;
    ibv_ack_cq_events(part, 1);
    // Each part is armed, but an arming is for one event.
    CompletionQueue& queue = *static_cast<CompletionQueue*>(context);
    if (queue.events_owed > 0) {
      --queue.events_owed;
      channel.events.push_back(queue.id);
    }
    return true;
  }
  return false;
}

}  // namespace

void Node::arm(CqId id, bool solicited_only) {
  CompletionQueue& queue = cq(id);
  refuse_if(refusal(op::Arm{id, solicited_only}, profile_));
  for (std::size_t nic = 0; nic < queue.parts.size(); ++nic) {
    const DeviceTraits& device = nics_[nic].traits();
    if (const auto reason = refusal(op::Arm{id, solicited_only}, device))
      throw Unsupported(Site::none, *reason);
    if (queue.parts[nic]->channel == nullptr)
      throw Unsupported(Site::none, device.name + " has no completion events, so a CQ cannot be armed");
  }
  as_set_up_ = false;
  // With one part, the device's own events are right as they come.
  const bool has_parts = queue.parts.size() > 1;
  if (has_parts) {
    fetch_all(queue);
    // A part that an earlier arming left armed may have fired since, and that must not answer this one.
    while (fetch_event(*queue.channel)) {
    }
  }
  const bool is_pending = has_parts && queue.events_owed > 0;
  queue.may_have_fired &= is_pending;
  queue.wants_solicited = solicited_only && (!is_pending || queue.wants_solicited);
  for (const CqHandle& part : queue.parts) require(ibv_req_notify_cq(part.get(), solicited_only), "arm a CQ");
  if (is_pending) fetch_all(queue);
  // Two armings with nothing between them that could fire the first are one.
  if (!is_pending || queue.may_have_fired) ++queue.events_owed;
}

std::optional<CqId> Node::take_cq_event(CqId id) {
  Channel& channel = *cq(id).channel;
  while (channel.events.empty()) {
    if (!fetch_event(channel)) return std::nullopt;
  }
  const CqId fired = channel.events.front();
  channel.events.pop_front();
  return fired;
}

std::optional<AsyncEvent> Node::take_async_event() {
  fetch_async_events();
  throw_finding();
  if (async_events_.empty()) return std::nullopt;
  const AsyncEvent event = async_events_.front();
  async_events_.pop_front();
  return event;
}

void Node::fetch_async_events() {
  for (const Nic& nic : nics_) {
    for (ibv_async_event event{}; ibv_get_async_event(nic.context(), &event) == 0;) {
      ibv_ack_async_event(&event);
      file(event, nic);
    }
  }
}

void Node::file(const ibv_async_event& event, const Nic& nic) {
  const Port& port = nic.port();
  if (const std::optional<AsyncEventKind> kind = qp_event_kind(event.event_type)) {
    QueuePair& pair = *static_cast<QueuePair*>(event.element.qp->qp_context);
    // On iWARP this may be all that shows of a refused message, whose sender has had its completion.
    if (port.protocol == Protocol::iwarp && *kind != AsyncEventKind::last_wqe_reached &&
        (pair.state == QpState::ready || pair.state == QpState::failed) && !peer_has_left(pair) &&
        !layout_.allowed.has(ViolationKind::completion_error)) {
      notice({ViolationKind::completion_error,
              fmt::format("{} of {} failed with the event {}", name_of_qp(pair),
                          layout_.nodes[index_of(id_)].name, name_of(*kind)),
              Site::none, Finding::of_receive});
    }
    if (pair.state == QpState::ready) enter(pair, QpState::failed);
    async_events_.push_back({*kind, static_cast<std::uint32_t>(pair.endpoint.qp)});
  } else if (event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED) {
    const SrqId id = static_cast<SharedQueue*>(event.element.srq->srq_context)->id;
    async_events_.push_back({AsyncEventKind::srq_limit_reached, static_cast<std::uint32_t>(id)});
  } else if (event.event_type == IBV_EVENT_CQ_ERR) {
    notice_overrun(*static_cast<CompletionQueue*>(event.element.cq->cq_context));
  } else if (event.event_type == IBV_EVENT_PORT_ERR && event.element.port_num == port.number) {
    throw EnvironmentError(fmt::format(
        "port {} of {} went down during the run. Check its link, and run again", port.number, port.device));
  } else if (event.event_type == IBV_EVENT_DEVICE_FATAL) {
    throw EnvironmentError(port.device +
                           " failed or was removed during the run. The kernel's log may say why");
  }
}

InlineList<pollfd, 2> Node::cq_event_sources(CqId id) {
  InlineList<pollfd, 2> sources;
  for (const ChannelHandle& part : cq(id).channel->parts) sources.push_back({part->fd, POLLIN, 0});
  return sources;
}

InlineList<pollfd, 2> Node::async_event_sources() const {
  InlineList<pollfd, 2> sources;
  for (const Nic& nic : nics_) sources.push_back({nic.context()->async_fd, POLLIN, 0});
  return sources;
}

}  // namespace verbcheck::real
