// These run with --profile efa --nics 2. libfabric covers the usual course; these are the other ones.
#include <boost/test/unit_test.hpp>
#include <infiniband/efadv.h>

#include <array>
#include <chrono>
#include <cstring>

#include "rig.hpp"

namespace verbcheck::tests {
namespace {

ibv_context* open_nic(int nic) {
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices(ibv_get_device_list(nullptr),
                                                                     ibv_free_device_list);
  return ibv_open_device(devices.get()[nic]);
}

struct SrdEntry : ibv_wc {
  int sgid_error = 0;
  ibv_gid sgid{};
};

// An SRD queue pair in RTS.
struct SrdEnd {
  explicit SrdEnd(int nic) : context(open_nic(nic), ibv_close_device) {
    ibv_query_gid(context.get(), 1, 0, &gid);
    ibv_cq_init_attr_ex for_cq{.cqe = 8, .wc_flags = IBV_WC_STANDARD_FLAGS};
    efadv_cq_init_attr with_sgid{.wc_flags = EFADV_WC_EX_WITH_SGID};
    extended_cq = efadv_create_cq(context.get(), &for_cq, &with_sgid, sizeof with_sgid);
    cq.reset(ibv_cq_ex_to_cq(extended_cq));
    ibv_qp_init_attr_ex wish{.send_cq = cq.get(),
                             .recv_cq = cq.get(),
                             .cap = {4, 4, 1, 1, 0},
                             .qp_type = IBV_QPT_DRIVER,
                             .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
                             .pd = domain.get(),
                             .send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_READ};
    efadv_qp_init_attr srd{.driver_qp_type = EFADV_QP_DRIVER_TYPE_SRD};
    qp.reset(efadv_create_qp_ex(context.get(), &wish, &srd, sizeof srd));
    BOOST_REQUIRE(region && qp);
    number = qp->qp_num;
    BOOST_REQUIRE(modify(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY) == 0);
    BOOST_REQUIRE(modify(IBV_QPS_RTR, 0) == 0 && modify(IBV_QPS_RTS, IBV_QP_SQ_PSN) == 0);
  }

  int modify(ibv_qp_state state, int mask) const {
    ibv_qp_attr wish{.qp_state = state, .qkey = qkey, .port_num = 1};
    return ibv_modify_qp(qp.get(), &wish, IBV_QP_STATE | mask);
  }

  ibv_ah* address(const SrdEnd& peer) {
    ibv_ah_attr route{.grh = {.dgid = peer.gid}, .is_global = 1, .port_num = 1};
    return handles.emplace_back(ibv_create_ah(domain.get(), &route), ibv_destroy_ah).get();
  }

  // Posts a SEND or a READ of the word, and returns its entry.
  SrdEntry request(ibv_wr_opcode opcode, const SrdEnd& peer, std::uint32_t peers_qkey = qkey) {
    ibv_qp_ex* poster = ibv_qp_to_qp_ex(qp.get());
    ibv_wr_start(poster);
    poster->wr_flags = IBV_SEND_SIGNALED;
    opcode == IBV_WR_SEND ? ibv_wr_send(poster)
                          : ibv_wr_rdma_read(poster, peer.region->rkey, peer.entry().addr);
    ibv_wr_set_ud_addr(poster, address(peer), peer.number, peers_qkey);
    ibv_wr_set_sge(poster, region->lkey, entry().addr, sizeof word);
    BOOST_REQUIRE(ibv_wr_complete(poster) == 0);
    return completion();
  }

  int receive() const {
    ibv_sge room = entry();
    ibv_recv_wr work{.sg_list = &room, .num_sge = 1};
    ibv_recv_wr* refused = nullptr;
    return ibv_post_recv(qp.get(), &work, &refused);
  }

  SrdEntry completion() const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(patience_ms);
    for (ibv_poll_cq_attr none{}; ibv_start_poll(extended_cq, &none) != 0; usleep(1000))
      BOOST_REQUIRE(std::chrono::steady_clock::now() < deadline);
    SrdEntry found{{.status = extended_cq->status,
                    .opcode = ibv_wc_read_opcode(extended_cq),
                    .vendor_err = ibv_wc_read_vendor_err(extended_cq),
                    .byte_len = ibv_wc_read_byte_len(extended_cq),
                    .src_qp = ibv_wc_read_src_qp(extended_cq),
                    .slid = static_cast<std::uint16_t>(ibv_wc_read_slid(extended_cq))}};
    found.sgid_error = efadv_wc_read_sgid(efadv_cq_from_ibv_cq_ex(extended_cq), &found.sgid);
    ibv_end_poll(extended_cq);
    return found;
  }

  ibv_sge entry() const { return {reinterpret_cast<std::uintptr_t>(&word), sizeof word, region->lkey}; }

  std::uint64_t word = 0;
  ibv_gid gid{};
  std::uint32_t number = 0;
  Owned<ibv_context> context;
  Owned<ibv_pd> domain{ibv_alloc_pd(context.get()), ibv_dealloc_pd};
  Owned<ibv_mr> region{
      ibv_reg_mr(domain.get(), &word, sizeof word, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ),
      ibv_dereg_mr};
  std::vector<Owned<ibv_ah>> handles;
  ibv_cq_ex* extended_cq = nullptr;
  Owned<ibv_cq> cq{nullptr, ibv_destroy_cq};
  Owned<ibv_qp> qp{nullptr, ibv_destroy_qp};
};

struct SrdEnds {
  SrdEnd a{0};
  SrdEnd b{1};
};

}  // namespace

BOOST_AUTO_TEST_SUITE(efa, *boost::unit_test::disabled())

BOOST_FIXTURE_TEST_CASE(a_receive_names_a_stranger_by_its_gid_and_a_known_sender_by_its_handle, SrdEnds) {
  a.word = 7;
  b.receive();
  BOOST_TEST(a.request(IBV_WR_SEND, b).status == IBV_WC_SUCCESS);
  const SrdEntry first = b.completion();
  BOOST_CHECK(b.word == 7 && first.byte_len == 8 && first.src_qp == a.qp->qp_num && first.src_qp <= 0xffff);
  BOOST_CHECK(first.slid == 0xffff && first.sgid_error == 0 &&
              std::memcmp(&first.sgid, &a.gid, sizeof a.gid) == 0);

  efadv_ah_attr handle{};
  BOOST_REQUIRE(efadv_query_ah(b.address(a), &handle, sizeof handle) == 0);
  b.receive();
  a.request(IBV_WR_SEND, b);
  const SrdEntry second = b.completion();
  BOOST_CHECK(second.slid == handle.ahn && second.sgid_error == -ENOENT);
}

BOOST_FIXTURE_TEST_CASE(rdma_needs_an_address_handle_at_the_responder, SrdEnds) {
  b.word = 7;
  BOOST_TEST(a.request(IBV_WR_RDMA_READ, b).status == IBV_WC_REM_OP_ERR);
  b.address(a);
  const SrdEntry read = a.request(IBV_WR_RDMA_READ, b);
  BOOST_CHECK(read.status == IBV_WC_SUCCESS && read.opcode == IBV_WC_SEND && a.word == 7);
  b.handles.clear();
  BOOST_TEST(a.request(IBV_WR_RDMA_READ, b).status == IBV_WC_REM_OP_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_queue_pair_outlives_the_failures_of_its_peers, SrdEnds) {
  const SrdEntry early = a.request(IBV_WR_SEND, b);
  BOOST_CHECK(early.status == IBV_WC_RNR_RETRY_EXC_ERR && early.vendor_err == 10);
  b.receive();
  BOOST_TEST(a.request(IBV_WR_SEND, b, qkey + 1).status == IBV_WC_RESP_TIMEOUT_ERR);
  const SrdEnd third(1);
  third.receive();
  BOOST_TEST(a.request(IBV_WR_SEND, third).status == IBV_WC_SUCCESS);
  BOOST_TEST(a.request(IBV_WR_SEND, b).status == IBV_WC_SUCCESS);
}

// This one also runs without --allow completion-error.
BOOST_FIXTURE_TEST_CASE(a_send_to_a_destroyed_queue_pair_only_fails, SrdEnds) {
  b.qp.reset();
  BOOST_TEST(a.request(IBV_WR_SEND, b).status == IBV_WC_RESP_TIMEOUT_ERR);
}

BOOST_FIXTURE_TEST_CASE(an_entry_of_a_destroyed_queue_pair_fails_its_poll, SrdEnds) {
  for (int message = 0; message < 2; ++message) {
    b.receive();
    BOOST_TEST(a.request(IBV_WR_SEND, b).status == IBV_WC_SUCCESS);
  }
  usleep(100'000);  // The receiver's entries can come after the sender's.
  b.qp.reset();
  ibv_poll_cq_attr none{};
  BOOST_REQUIRE_EQUAL(ibv_start_poll(b.extended_cq, &none), EINVAL);
  std::array<ibv_wc, 2> entries{};
  BOOST_TEST(ibv_poll_cq(b.cq.get(), entries.size(), entries.data()) == -EINVAL);
  BOOST_TEST(ibv_poll_cq(b.cq.get(), entries.size(), entries.data()) == 0);
}

BOOST_FIXTURE_TEST_CASE(what_the_provider_refuses, SrdEnds) {
  ibv_qp_init_attr connected{.send_cq = a.cq.get(), .recv_cq = a.cq.get(), .qp_type = IBV_QPT_RC};
  BOOST_CHECK(ibv_create_qp(a.domain.get(), &connected) == nullptr && errno == EOPNOTSUPP);
  BOOST_CHECK(ibv_reg_mr(a.domain.get(), &a.word, 8, every_access) == nullptr && errno == EOPNOTSUPP);
  ibv_send_wr work{.opcode = IBV_WR_RDMA_READ, .send_flags = IBV_SEND_SIGNALED};
  work.wr.ud = {a.address(b), b.qp->qp_num, qkey};
  ibv_send_wr* refused = nullptr;
  BOOST_TEST(ibv_post_send(a.qp.get(), &work, &refused) == EINVAL);
  work.opcode = IBV_WR_SEND;
  work.send_flags = 0;
  BOOST_TEST(ibv_post_send(a.qp.get(), &work, &refused) == EINVAL);
  BOOST_TEST(a.modify(IBV_QPS_RTS, IBV_QP_ACCESS_FLAGS) != 0);
  BOOST_CHECK(a.modify(IBV_QPS_ERR, 0) == 0 && a.receive() == EINVAL);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
