#include "rig.hpp"

#include <poll.h>

#include <chrono>
#include <stdexcept>
#include <string>

namespace verbcheck::tests {
namespace {

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(std::string("expected ") + what);
}

template <class T>
Owned<T> own(T* object, int (*destroy)(T*)) {
  require(object != nullptr, "an object to be created");
  return {object, destroy};
}

ibv_context* open_device() {
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list(ibv_get_device_list(nullptr),
                                                                  ibv_free_device_list);
  require(list && *list != nullptr && std::string(ibv_get_device_name(*list)) == "verbcheck0",
          "to run under exec");
  return ibv_open_device(*list);
}

ibv_cq_ex* create_cq(ibv_comp_channel* channel, void* cookie) {
  ibv_cq_init_attr_ex asked{
      .cqe = 64, .cq_context = cookie, .channel = channel, .wc_flags = IBV_WC_STANDARD_FLAGS};
  return ibv_create_cq_ex(channel->context, &asked);
}

}  // namespace

bool is_readable(int descriptor, int timeout_ms) {
  pollfd watched{descriptor, POLLIN};
  return poll(&watched, 1, timeout_ms) == 1;
}

End::End(const EndOptions& chosen)
    : options(chosen),
      context(own(open_device(), ibv_close_device)),
      domain(own(ibv_alloc_pd(context.get()), ibv_dealloc_pd)),
      region(own(ibv_reg_mr(domain.get(), bytes.data(), bytes.size(), every_access), ibv_dereg_mr)),
      channel(own(ibv_create_comp_channel(context.get()), ibv_destroy_comp_channel)),
      extended_cq(create_cq(channel.get(), this)),
      cq(own(ibv_cq_ex_to_cq(extended_cq), ibv_destroy_cq)) {
  ibv_srq_init_attr shared{.attr = {options.depth, 2}};
  if (options.shared_receives) srq = own(ibv_create_srq(domain.get(), &shared), ibv_destroy_srq);
  ibv_qp_init_attr_ex asked{.send_cq = cq.get(),
                            .recv_cq = cq.get(),
                            .srq = srq.get(),
                            .cap = {options.depth, options.depth, 2, 2, 32},
                            .qp_type = options.type,
                            .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                            .pd = domain.get(),
                            .send_ops_flags = IBV_QP_EX_WITH_SEND};
  qp = own(ibv_create_qp_ex(context.get(), &asked), ibv_destroy_qp);
  require(modify(IBV_QPS_INIT) == 0, "INIT");
}

int End::modify(ibv_qp_state state, std::uint32_t peer) {
  const int reliable = options.type == IBV_QPT_RC ? ~0 : 0;
  const int connected = options.type == IBV_QPT_UD ? 0 : ~0;
  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT)
    mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | (connected != 0 ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
  if (state == IBV_QPS_RTR) {
    mask |= (connected & (IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN)) |
            (reliable & (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  }
  if (state == IBV_QPS_RTS) {
    mask |= IBV_QP_SQ_PSN |
            (reliable & (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
  }
  ibv_qp_attr to{.qp_state = state,
                 .path_mtu = options.path_mtu,
                 .qkey = qkey,
                 .sq_psn = options.send_psn,
                 .dest_qp_num = peer,
                 .qp_access_flags = options.access,
                 .ah_attr = {.dlid = options.peer_lid, .port_num = 1},
                 .max_rd_atomic = 2,
                 .max_dest_rd_atomic = 2,
                 .min_rnr_timer = 1,
                 .port_num = 1,
                 .timeout = options.timeout,
                 .rnr_retry = options.rnr_retry};
  return ibv_modify_qp(qp.get(), &to, mask);
}

ibv_qp_state End::state() const {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr created{};
  require(ibv_query_qp(qp.get(), &attributes, IBV_QP_STATE, &created) == 0, "a query");
  return attributes.qp_state;
}

void End::connect(const End& peer) {
  require(modify(IBV_QPS_RTR, peer.qp->qp_num) == 0 && modify(IBV_QPS_RTS) == 0, "a connection");
}

int End::post(ibv_wr_opcode opcode, std::vector<ibv_sge> entries, const End& peer, unsigned flags) {
  return post({.sg_list = entries.data(),
               .num_sge = static_cast<int>(entries.size()),
               .opcode = opcode,
               .send_flags = flags,
               .wr = {.rdma = {peer.address(), peer.region->rkey}}});
}

int End::post(ibv_send_wr request) {
  request.send_flags |= IBV_SEND_SIGNALED;
  ibv_send_wr* refused = nullptr;
  return ibv_post_send(qp.get(), &request, &refused);
}

int End::receive(std::vector<ibv_sge> entries, std::uint64_t id) {
  ibv_recv_wr request{id, nullptr, entries.data(), static_cast<int>(entries.size())};
  ibv_recv_wr* refused = nullptr;
  return srq ? ibv_post_srq_recv(srq.get(), &request, &refused) : ibv_post_recv(qp.get(), &request, &refused);
}

ibv_wc End::completion() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(patience_ms);
  ibv_wc found{};
  while (ibv_poll_cq(cq.get(), 1, &found) != 1)
    require(std::chrono::steady_clock::now() < deadline, "a completion");
  return found;
}

ibv_async_event End::async_event() {
  ibv_async_event event{};
  require(is_readable(context->async_fd, patience_ms) && ibv_get_async_event(context.get(), &event) == 0,
          "an event");
  ibv_ack_async_event(&event);
  return event;
}

}  // namespace verbcheck::tests
