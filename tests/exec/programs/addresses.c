// addresses WRITER_SGID WRITER_DGID TARGET_SGID TARGET_DGID
// One WRITE of 4 KiB with a path MTU of 4096. The arguments are the GID indexes that each end uses for itself
// and for its peer.
#include "reports/ends.h"

int main(int argc, char** argv) {
  MUST(argc == 5);
  struct end e = {0};
  const int writes = split();
  const int sgid = atoi(argv[writes ? 1 : 3]), peers_dgid = atoi(argv[writes ? 4 : 2]);
  equip(&e, NULL);
  struct card own = new_qp(&e);
  MUST(!ibv_query_gid(e.ctx, 1, peers_dgid, &own.gid));
  tell(&own, sizeof own);
  hear(&e.peer, sizeof e.peer);

  struct ibv_qp_attr to = {
      .qp_state = IBV_QPS_RTR,
      .path_mtu = IBV_MTU_4096,
      .dest_qp_num = e.peer.qpn,
      .ah_attr = {.grh = {.dgid = e.peer.gid, .sgid_index = sgid}, .is_global = 1, .port_num = 1},
      .timeout = 1};
  MUST(!ibv_modify_qp(e.qp, &to,
                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  to.qp_state = IBV_QPS_RTS;
  MUST(!ibv_modify_qp(e.qp, &to,
                      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                          IBV_QP_MAX_QP_RD_ATOMIC));
  meet();
  if (writes) {
    MUST(!rdma(&e, IBV_WR_RDMA_WRITE, 0, 4096));
    take(e.scq);
  }
  return finish();
}
