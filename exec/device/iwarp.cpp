// Queue pairs on iWARP. The rules are those that Linux's siw and irdma share; where the two differ, irdma's.
#include <fmt/core.h>

#include "exec/device/transitions.hpp"
#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {
namespace {

// TCP retransmits, whatever the program has asked for. These come to 8.6 s, which outlasts any port flap.
constexpr std::uint8_t tcp_timeout_code = 18;
constexpr std::uint8_t tcp_retries = 7;

}  // namespace

// Only the state counts, and no mask is required.
VerbsDevice::Reply VerbsDevice::modify_on_iwarp(Caller caller, Qp& qp, const call::ModifyQp& asked) {
  turn_time_ += costs_.create_queue;
  if ((asked.mask & IBV_QP_STATE) == 0) return {};
  const ibv_qp_state from = state_of(qp);
  const ibv_qp_state to = asked.attributes.qp_state;
  switch (to) {
    case IBV_QPS_INIT:
    case IBV_QPS_RTR:
      if (from == IBV_QPS_INIT) return {};
      throw CallRefused{EINVAL, fmt::format("on iWARP a queue pair cannot go from {} to {}; create a new one",
                                            name_of(from), name_of(to))};
    case IBV_QPS_RTS:
      if (from == IBV_QPS_RTS) return {};
      throw CallRefused{EINVAL, "on iWARP only rdma_connect and rdma_accept can connect a queue pair"};
    case IBV_QPS_SQD:  // Closes the connection, if there is one.
      if (from == IBV_QPS_INIT) return {};
      break;
    case IBV_QPS_SQE:
    case IBV_QPS_ERR:
    case IBV_QPS_RESET: break;
    default: throw CallRefused{EINVAL, "qp_state is no state"};
  }
  if (lingers(caller.context, asked.qp)) return {.blocked = true};
  take_down(caller, qp, op::QpChange::drain);
  report_end_of_stream(qp);
  offer_room(QueueKind::send, asked.qp);
  return {};
}

bool VerbsDevice::is_idle(const cm::Terms& terms) const {
  const Qp* qp = qps_.find(handle_of_number(terms.qp_number));
  return qp != nullptr && port_of(qp->context).index == terms.port.index && state_of(*qp) == IBV_QPS_INIT;
}

void VerbsDevice::open_stream(const StreamEnd& active, const StreamEnd& passive) {
  for (const auto& [end, other] : {std::pair{&active, &passive}, {&passive, &active}}) {
    const cm::Terms& own = end->terms;
    const cm::Terms& theirs = other->terms;
    Qp& qp = *qps_.find(handle_of_number(own.qp_number));
    const auto id = id_of<QpId>(qp.handle);
    qp.stream = end->id;
    qp.attributes = {.dest_qp_num = theirs.qp_number,
                     .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
                     .ah_attr = own.port.route_to(theirs.port),
                     .max_rd_atomic = std::min(own.initiator_depth, theirs.responder_resources),
                     .max_dest_rd_atomic = own.responder_resources,
                     .port_num = port_number,
                     .timeout = tcp_timeout_code,
                     .retry_cnt = tcp_retries};
    device_.retune(id, tuned(device_.qp(id).spec, qp.attributes));
    connect(qp);
  }
  start_sending(passive.terms);
}

void VerbsDevice::start_sending(const cm::Terms& active) {
  const Qp* qp = qps_.find(handle_of_number(active.qp_number));
  if (qp == nullptr || state_of(*qp) != IBV_QPS_RTR) return;
  device_.move_qp(id_of<QpId>(qp->handle), model::QpState::ready);
  offer_room(QueueKind::send, qp->handle);
}

void VerbsDevice::close_stream(const cm::Terms& one, const cm::Terms& other) {
  const std::array handles{handle_of_number(one.qp_number), handle_of_number(other.qp_number)};
  for (const Handle handle : handles) {
    if (qps_.find(handle) != nullptr) nics_.hasten(id_of<QpId>(handle), model::fabric::Haste::departed);
  }
  settle();
  for (const Handle handle : handles) {
    Qp* qp = qps_.find(handle);
    if (qp == nullptr) continue;
    qp->stream = cm::Id::none;
    device_.change_qp(id_of<QpId>(handle), op::QpChange::drain);
    nics_.recover_soon(id_of<QpId>(handle));
    offer_room(QueueKind::send, handle);
  }
}

void VerbsDevice::look_for_broken_stream(QpId id) {
  Qp* qp = qps_.in_slot(id);
  if (qp != nullptr && state_of(*qp) == IBV_QPS_ERR) report_end_of_stream(*qp);
}

void VerbsDevice::report_end_of_stream(Qp& qp) {
  if (qp.stream != cm::Id::none) stream_watcher_(std::exchange(qp.stream, cm::Id::none));
}

}  // namespace verbcheck::exec
