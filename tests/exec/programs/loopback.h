// For a program that needs requests, but no peer.
#pragma once

#include "ways.h"

static inline void connect_to_itself(struct ibv_qp* qp, uint16_t lid) {
  struct ibv_qp_attr to = {.qp_state = IBV_QPS_INIT,
                           .path_mtu = IBV_MTU_1024,
                           .dest_qp_num = qp->qp_num,
                           .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                           .ah_attr = {.dlid = lid, .port_num = 1},
                           .port_num = 1,
                           .timeout = 14,
                           .retry_cnt = 7};
  REQUIRE(ibv_modify_qp(qp, &to, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) == 0);
  to.qp_state = IBV_QPS_RTR;
  REQUIRE(ibv_modify_qp(qp, &to,
                        IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) == 0);
  to.qp_state = IBV_QPS_RTS;
  REQUIRE(ibv_modify_qp(qp, &to,
                        IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                            IBV_QP_MAX_QP_RD_ATOMIC) == 0);
}

// Copies the region's first word to its second.
static inline void post_write(struct ibv_qp* qp, const struct ibv_mr* region) {
  const uintptr_t first = (uintptr_t)region->addr;
  struct ibv_sge entry = {first, sizeof(uint64_t), region->lkey};
  struct ibv_send_wr write = {.sg_list = &entry,
                              .num_sge = 1,
                              .opcode = IBV_WR_RDMA_WRITE,
                              .wr.rdma = {first + sizeof(uint64_t), region->rkey}};
  struct ibv_send_wr* refused = NULL;
  REQUIRE(ibv_post_send(qp, &write, &refused) == 0);
}
