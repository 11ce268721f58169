/* Shared set-up for the report programs. Exit status: 0 fine, 10 the program saw wrong behaviour, 70 a call
 * failed. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(x)                                                                         \
  do {                                                                                  \
    if (!(x)) {                                                                         \
      fprintf(stderr, "%s:%d: failed: %s (errno %d)\n", __FILE__, __LINE__, #x, errno); \
      _exit(70);                                                                        \
    }                                                                                   \
  } while (0)
#define WRONG(...)                          \
  do {                                      \
    fprintf(stderr, "WRONG: " __VA_ARGS__); \
    fputc('\n', stderr);                    \
    _exit(10);                              \
  } while (0)
enum {
  BYTES = 65536,
  DEPTH = 64,
  RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ
};

static int fixed, side;
static pid_t child;
static inline void variant(int argc, char** argv) {
  MUST(argc >= 2 && (!strcmp(argv[1], "buggy") || !strcmp(argv[1], "fixed")));
  fixed = argv[1][0] == 'f';
}

/* Two processes and a side channel. The parent gets 1, and ends at once if the child fails. */
static inline void child_ended(int sig, siginfo_t* i, void* u) {
  (void)sig, (void)u;
  if (i->si_status) _exit(i->si_code == CLD_EXITED ? i->si_status : 128 + i->si_status);
}
static inline int split(void) {
  int fd[2];
  struct sigaction a = {.sa_sigaction = child_ended, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
  MUST(!sigaction(SIGCHLD, &a, NULL) && !socketpair(AF_UNIX, SOCK_STREAM, 0, fd) && (child = fork()) >= 0);
  side = fd[!child];
  close(fd[!!child]);
  return child != 0;
}
static inline void tell(const void* p, size_t n) { MUST(send(side, p, n, MSG_NOSIGNAL) == (ssize_t)n); }
static inline void hear(void* p, size_t n) { MUST(recv(side, p, n, MSG_WAITALL) == (ssize_t)n); }
static inline void meet(void) {
  char c = 0;
  tell(&c, 1);
  hear(&c, 1);
}
static inline int finish(void) {
  int s = 0;
  meet();
  if (child) MUST(waitpid(child, &s, 0) == child);
  return s != 0;
}
static inline void relax(unsigned* spins) {
  if (++*spins < 2000)
    sched_yield();
  else
    usleep(200);
} /* only spares the CPU */

struct card {
  uint64_t addr;
  uint32_t rkey, qpn;
  uint16_t lid;
  union ibv_gid gid;
};
struct end {
  struct ibv_context* ctx;
  struct ibv_pd* pd;
  struct ibv_comp_channel* ch;
  struct ibv_cq *scq, *rcq;
  struct ibv_qp* qp;
  struct ibv_mr* mr;
  char* buf;
  struct card peer;
  int one_cq, mtu, reads_out, reads_in; /* 0 means: two CQs, 1024, 1, 1 */
};
static inline void equip(struct end* e, struct ibv_context* ctx) {
  if (!ctx) {
    struct ibv_device** l = ibv_get_device_list(NULL);
    MUST(l && l[0] && (ctx = ibv_open_device(l[0])));
    ibv_free_device_list(l);
  }
  MUST((e->pd = ibv_alloc_pd(e->ctx = ctx)) && (e->ch = ibv_create_comp_channel(ctx)) &&
       !fcntl(e->ch->fd, F_SETFL, O_NONBLOCK));
  MUST((e->scq = ibv_create_cq(ctx, 2 * DEPTH, NULL, e->ch, 0)) &&
       (e->rcq = e->one_cq ? e->scq : ibv_create_cq(ctx, 2 * DEPTH, NULL, e->ch, 0)));
  MUST((e->buf = calloc(1, BYTES)) && (e->mr = ibv_reg_mr(e->pd, e->buf, BYTES, RIGHTS)));
}
static inline struct ibv_qp_init_attr shape(struct end* e) {
  return (struct ibv_qp_init_attr){.send_cq = e->scq,
                                   .recv_cq = e->rcq,
                                   .qp_type = IBV_QPT_RC,
                                   .sq_sig_all = 1,
                                   .cap = {DEPTH, DEPTH, 1, 1, 32}};
}
static inline struct card new_qp(struct end* e) {
  struct ibv_qp_init_attr i = shape(e);
  struct ibv_qp_attr a = {.qp_state = IBV_QPS_INIT, .port_num = 1, .qp_access_flags = RIGHTS};
  struct ibv_port_attr p;
  MUST((e->qp = ibv_create_qp(e->pd, &i)) &&
       !ibv_modify_qp(e->qp, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  struct card c = {.addr = (uintptr_t)e->buf, .rkey = e->mr->rkey, .qpn = e->qp->qp_num};
  MUST(!ibv_query_port(e->ctx, 1, &p) && !ibv_query_gid(e->ctx, 1, 0, &c.gid));
  c.lid = p.lid;
  return c;
}
static inline void aim(struct end* e, struct card peer) {
  e->peer = peer;
  struct ibv_qp_attr a = {.qp_state = IBV_QPS_RTR,
                          .path_mtu = e->mtu ? e->mtu : IBV_MTU_1024,
                          .dest_qp_num = peer.qpn,
                          .max_dest_rd_atomic = e->reads_in ? e->reads_in : 1,
                          .min_rnr_timer = 12,
                          .ah_attr = {.dlid = peer.lid,
                                      .port_num = 1,
                                      .is_global = !peer.lid,
                                      .grh = {.dgid = peer.gid, .hop_limit = 1}},
                          .timeout = 14,
                          .retry_cnt = 7,
                          .rnr_retry = 7,
                          .max_rd_atomic = e->reads_out ? e->reads_out : 1};
  MUST(!ibv_modify_qp(e->qp, &a,
                      IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  a.qp_state = IBV_QPS_RTS;
  MUST(!ibv_modify_qp(e->qp, &a,
                      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                          IBV_QP_MAX_QP_RD_ATOMIC));
}
/* Receive number `slot` lands in 64 bytes at buf + 64 * slot. */
static inline uint64_t* slot_at(struct end* e, int slot) { return (uint64_t*)(e->buf + 64 * slot); }
static inline void expect(struct end* e, int slot) {
  struct ibv_sge g = {(uintptr_t)slot_at(e, slot), 64, e->mr->lkey};
  struct ibv_recv_wr w = {.wr_id = slot, .sg_list = &g, .num_sge = 1}, *bad;
  MUST(!ibv_post_recv(e->qp, &w, &bad));
}
/* A new queue pair with `receives` posted, connected over the side channel; both ends are ready on return. */
static inline void join(struct end* e, int receives) {
  struct card mine = new_qp(e), theirs;
  for (int i = 0; i < receives; i++) expect(e, i);
  tell(&mine, sizeof mine);
  hear(&theirs, sizeof theirs);
  aim(e, theirs);
  meet();
}
static inline void say(struct end* e, uint64_t word, uint64_t id) { /* an inline SEND */
  struct ibv_sge g = {(uintptr_t)&word, 8, 0};
  struct ibv_send_wr w = {.wr_id = id,
                          .sg_list = &g,
                          .num_sge = 1,
                          .opcode = IBV_WR_SEND,
                          .send_flags = IBV_SEND_INLINE},
                     *bad;
  MUST(!ibv_post_send(e->qp, &w, &bad));
}
static inline int rdma(struct end* e, enum ibv_wr_opcode op, int at,
                       int size) { /* same offset on both ends */
  struct ibv_sge g = {(uintptr_t)e->buf + at, size, e->mr->lkey};
  struct ibv_send_wr w = {.sg_list = &g,
                          .num_sge = 1,
                          .opcode = op,
                          .wr.rdma = {e->peer.addr + at, e->peer.rkey}},
                     *bad;
  return ibv_post_send(e->qp, &w, &bad);
}
static inline int try_take(struct ibv_cq* cq, struct ibv_wc* wc) {
  int n = ibv_poll_cq(cq, 1, wc);
  MUST(n >= 0);
  return n;
}
static inline struct ibv_wc take_any(struct ibv_cq* cq) {
  struct ibv_wc wc;
  for (unsigned s = 0; !try_take(cq, &wc);) relax(&s);
  return wc;
}
static inline struct ibv_wc take(struct ibv_cq* cq) {
  struct ibv_wc wc = take_any(cq);
  if (wc.status) WRONG("completion: %s", ibv_wc_status_str(wc.status));
  return wc;
}
/* READs from the address and the key that the peer sends as two words */
static inline void read_offered(struct end* e, int at, int size) {
  e->peer.addr = *slot_at(e, take(e->rcq).wr_id);
  e->peer.rkey = *slot_at(e, take(e->rcq).wr_id);
  MUST(!rdma(e, IBV_WR_RDMA_READ, at, size));
  take(e->scq);
}
static inline void sleep_on(int fd) {
  struct pollfd p = {fd, POLLIN, 0};
  while (poll(&p, 1, -1) < 0) MUST(errno == EINTR);
}
static inline void check_bytes(const char* p, int n, char want) {
  for (int i = 0; i < n; i++)
    if (p[i] != want) WRONG("byte %d is %d, not %d", i, p[i], want);
}

/* The connection manager, on 127.0.0.1; the port goes over the side channel. */
static struct rdma_conn_param cm_terms __attribute__((unused)) = {
    .responder_resources = 1, .initiator_depth = 1, .retry_count = 7, .rnr_retry_count = 7};
static inline struct rdma_cm_id* cm_await(struct rdma_event_channel* ch, enum rdma_cm_event_type type) {
  struct rdma_cm_event* ev;
  MUST(!rdma_get_cm_event(ch, &ev));
  if (ev->event != type) WRONG("%s, not %s", rdma_event_str(ev->event), rdma_event_str(type));
  struct rdma_cm_id* id = ev->id;
  rdma_ack_cm_event(ev);
  return id;
}
static inline struct rdma_cm_id* cm_find(
    int listens) { /* the id of a request, or one whose route is resolved */
  struct rdma_event_channel* ch = rdma_create_event_channel();
  struct rdma_cm_id* id;
  struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  MUST(ch && !rdma_create_id(ch, &id, NULL, RDMA_PS_TCP));
  if (listens) {
    MUST(!rdma_bind_addr(id, (struct sockaddr*)&at) && !rdma_listen(id, 4));
    at.sin_port = rdma_get_src_port(id);
    tell(&at.sin_port, 2);
    return cm_await(ch, RDMA_CM_EVENT_CONNECT_REQUEST);
  }
  hear(&at.sin_port, 2);
  MUST(!rdma_resolve_addr(id, NULL, (struct sockaddr*)&at, 2000));
  MUST(!rdma_resolve_route(cm_await(ch, RDMA_CM_EVENT_ADDR_RESOLVED), 2000));
  return cm_await(ch, RDMA_CM_EVENT_ROUTE_RESOLVED);
}
static inline void cm_qp(struct end* e, struct rdma_cm_id* id) {
  struct ibv_qp_init_attr i = shape(e);
  MUST(!rdma_create_qp(id, e->pd, &i));
  e->qp = id->qp;
}
