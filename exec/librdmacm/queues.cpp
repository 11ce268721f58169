// The queues of an id, and the attributes that connect them.
#include <rdma/rdma_verbs.h>

#include "exec/wire/port.hpp"
#include "objects.hpp"

namespace verbcheck::exec::cm {
namespace {

// Fills in what the move to `attributes.qp_state` needs, and returns the mask.
int datagram_attributes(ibv_qp_attr& attributes) {
  attributes.port_num = port_number;
  attributes.qkey = RDMA_UDP_QKEY;
  switch (attributes.qp_state) {
    case IBV_QPS_INIT: return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
    case IBV_QPS_RTR: return IBV_QP_STATE;
    case IBV_QPS_RTS: return IBV_QP_STATE | IBV_QP_SQ_PSN;
    default: fail(EINVAL);
  }
}

// As on InfiniBand, an end without responder resources refuses READs and atomics, and each end retries after
// a missing receive as often as the other has asked.
int connected_attributes(const Identifier& id, ibv_qp_attr& attributes) {
  attributes.port_num = port_number;
  if (attributes.qp_state == IBV_QPS_INIT) {
    if (id.peer_terms) attributes.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
    if (id.peer_terms && id.responder_resources != 0)
      attributes.qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
    return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
  }
  if (!id.peer_terms) fail(EINVAL);
  if (attributes.qp_state == IBV_QPS_RTR) {
    attributes.ah_attr = Process::current().port().route_to(id.peer_terms->port);
    attributes.path_mtu = Process::current().mtu();
    attributes.dest_qp_num = id.peer_terms->qp_number;
    attributes.max_dest_rd_atomic = id.responder_resources;
    return IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
           IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  }
  if (attributes.qp_state != IBV_QPS_RTS) fail(EINVAL);
  attributes.timeout = id.ack_timeout;
  attributes.retry_cnt = id.retry_count;
  attributes.rnr_retry = id.peer_terms->rnr_retry_count;
  attributes.max_rd_atomic = id.initiator_depth;
  return IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
         IBV_QP_MAX_QP_RD_ATOMIC;
}

int iwarp_attributes(const Identifier& id, ibv_qp_attr& attributes) {
  attributes.port_num = port_number;
  if (attributes.qp_state == IBV_QPS_RTS) return IBV_QP_PORT;
  if (attributes.qp_state != IBV_QPS_INIT && attributes.qp_state != IBV_QPS_RTR) fail(EINVAL);
  if (id.peer_terms) attributes.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  return IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
}

int attributes_for(const Identifier& id, ibv_qp_state state, ibv_qp_attr& attributes) {
  if (id.verbs == nullptr) fail(EINVAL);
  attributes = {.qp_state = state};
  if (is_iwarp()) return iwarp_attributes(id, attributes);
  return is_datagram(id) ? datagram_attributes(attributes) : connected_attributes(id, attributes);
}

void move_to(const Identifier& id, ibv_qp_state state) {
  ibv_qp_attr attributes;
  const int mask = attributes_for(id, state, attributes);
  require_success(ibv_modify_qp(id.qp, &attributes, mask));
}

void create_cq(Identifier& id, std::uint32_t depth, ibv_comp_channel*& channel, ibv_cq*& cq) {
  if (cq != nullptr || depth == 0) return;
  channel = created(ibv_create_comp_channel(id.verbs));
  cq = created(ibv_create_cq(id.verbs, static_cast<int>(depth), static_cast<rdma_cm_id*>(&id), channel, 0));
}

void destroy_cq(ibv_comp_channel*& channel, ibv_cq*& cq) {
  if (cq != nullptr) ibv_destroy_cq(std::exchange(cq, nullptr));
  if (channel != nullptr) ibv_destroy_comp_channel(std::exchange(channel, nullptr));
}

void create_qp(Identifier& id, ibv_qp_init_attr_ex& asked) {
  if ((asked.comp_mask & IBV_QP_INIT_ATTR_PD) == 0 || asked.pd == nullptr) asked.pd = id.pd;
  asked.comp_mask |= IBV_QP_INIT_ATTR_PD;
  if (asked.pd->context != id.verbs) fail(EINVAL);
  if (asked.send_cq == nullptr) create_cq(id, asked.cap.max_send_wr, id.send_cq_channel, id.send_cq);
  if (asked.recv_cq == nullptr) create_cq(id, asked.cap.max_recv_wr, id.recv_cq_channel, id.recv_cq);
  if (asked.send_cq == nullptr) asked.send_cq = id.send_cq;
  if (asked.recv_cq == nullptr) asked.recv_cq = id.recv_cq;
  if (asked.srq == nullptr) asked.srq = id.srq;
  id.qp = created(ibv_create_qp_ex(id.verbs, &asked));
  id.pd = asked.pd;
  is_datagram(id) ? make_ready(id) : move_to(id, IBV_QPS_INIT);
}

}  // namespace

void make_ready(Identifier& id) {
  if (id.qp == nullptr) return;
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) move_to(id, state);
}

void flush(Identifier& id) {
  ibv_qp_attr attributes{.qp_state = IBV_QPS_ERR};
  if (id.qp != nullptr) require_success(ibv_modify_qp(id.qp, &attributes, IBV_QP_STATE));
}

}  // namespace verbcheck::exec::cm

using namespace verbcheck::exec;
using namespace verbcheck::exec::cm;

int rdma_init_qp_attr(rdma_cm_id* id, ibv_qp_attr* qp_attr, int* qp_attr_mask) {
  enter("rdma_init_qp_attr", id);
  return minus_one_on_error([&] { *qp_attr_mask = attributes_for(self(id), qp_attr->qp_state, *qp_attr); });
}

int rdma_create_qp_ex(rdma_cm_id* id, ibv_qp_init_attr_ex* qp_init_attr) {
  enter("rdma_create_qp_ex", id);
  return minus_one_on_error([&] {
    if (id->qp != nullptr || id->verbs == nullptr) fail(EINVAL);
    const int error = error_of([&] { create_qp(self(id), *qp_init_attr); });
    if (error != 0) rdma_destroy_qp(id);
    require_success(error);
  });
}

int rdma_create_qp(rdma_cm_id* id, ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  ibv_qp_init_attr& plain = *qp_init_attr;
  ibv_qp_init_attr_ex asked{plain.qp_context, plain.send_cq,    plain.recv_cq,       plain.srq, plain.cap,
                            plain.qp_type,    plain.sq_sig_all, IBV_QP_INIT_ATTR_PD, pd};
  if (rdma_create_qp_ex(id, &asked) != 0) return -1;
  plain = {asked.qp_context, asked.send_cq, asked.recv_cq,   asked.srq,
           asked.cap,        asked.qp_type, asked.sq_sig_all};
  return 0;
}

void rdma_destroy_qp(rdma_cm_id* id) {
  enter("rdma_destroy_qp", id);
  if (id->qp != nullptr) ibv_destroy_qp(std::exchange(id->qp, nullptr));
  destroy_cq(id->send_cq_channel, id->send_cq);
  destroy_cq(id->recv_cq_channel, id->recv_cq);
}

int rdma_create_srq_ex(rdma_cm_id* id, ibv_srq_init_attr_ex* attr) {
  enter("rdma_create_srq_ex", id);
  return minus_one_on_error([&] {
    if (id->srq != nullptr || id->verbs == nullptr) fail(EINVAL);
    if ((attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) == 0 || attr->pd == nullptr) attr->pd = id->pd;
    attr->comp_mask |= IBV_SRQ_INIT_ATTR_PD;
    id->srq = created(ibv_create_srq_ex(id->verbs, attr));
    id->pd = attr->pd;
  });
}

int rdma_create_srq(rdma_cm_id* id, ibv_pd* pd, ibv_srq_init_attr* attr) {
  ibv_srq_init_attr_ex asked{
      .srq_context = attr->srq_context, .attr = attr->attr, .comp_mask = IBV_SRQ_INIT_ATTR_PD, .pd = pd};
  const int result = rdma_create_srq_ex(id, &asked);
  attr->attr = asked.attr;
  return result;
}

void rdma_destroy_srq(rdma_cm_id* id) { ibv_destroy_srq(std::exchange(id->srq, nullptr)); }
