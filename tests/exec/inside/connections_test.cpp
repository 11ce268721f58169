// The values on which both ends must agree, and memory windows.
#include <boost/test/unit_test.hpp>

#include <chrono>

#include "rig.hpp"

namespace verbcheck::tests {
namespace {

ibv_wc_status status_of(Pair& pair, ibv_wr_opcode opcode, std::uint32_t size) {
  BOOST_REQUIRE(pair.a.post(opcode, {pair.a.entry(0, size)}, pair.b) == 0);
  return pair.a.completion().status;
}

// A window on bytes 64 to 71 of b.
struct Windowed : Pair {
  Windowed() : Pair(EndOptions{.timeout = 14}) {}

  Owned<ibv_mw> allocate(ibv_mw_type type) const {
    return {ibv_alloc_mw(b.domain.get(), type), ibv_dealloc_mw};
  }
  ibv_mw_bind_info range(unsigned more = 0) const {
    return {parent.get(), b.address(64), 8, IBV_ACCESS_REMOTE_READ | more};
  }
  std::uint32_t bind(ibv_mw& window, unsigned more = 0) {
    ibv_send_wr request{.opcode = IBV_WR_BIND_MW};
    request.bind_mw = {&window, ibv_inc_rkey(window.rkey), range(more)};
    BOOST_REQUIRE(b.post(request) == 0);
    const ibv_wc bound = b.completion();
    BOOST_CHECK(bound.status == IBV_WC_SUCCESS && bound.opcode == IBV_WC_BIND_MW);
    return window.rkey = request.bind_mw.rkey;
  }
  ibv_wc_status read(std::uint64_t address, std::uint32_t key) {
    ibv_sge entry = a.entry(0, 8);
    a.post({.sg_list = &entry, .num_sge = 1, .opcode = IBV_WR_RDMA_READ, .wr = {.rdma = {address, key}}});
    return a.completion().status;
  }

  Owned<ibv_mr> parent{ibv_reg_mr_iova2(b.domain.get(), b.bytes.data(), b.bytes.size(), b.address(),
                                        IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND),
                       ibv_dereg_mr};
};

}  // namespace

BOOST_AUTO_TEST_CASE(path_mtus_that_differ_fail_only_a_message_of_several_packets) {
  for (const auto& [opcode, status] :
       {std::pair{IBV_WR_RDMA_WRITE, IBV_WC_REM_INV_REQ_ERR}, {IBV_WR_RDMA_READ, IBV_WC_LOC_LEN_ERR}}) {
    Pair larger({.path_mtu = IBV_MTU_512}, {.path_mtu = IBV_MTU_256});
    Pair smaller({.path_mtu = IBV_MTU_256}, {.path_mtu = IBV_MTU_512});
    for (Pair* pair : {&larger, &smaller}) {
      BOOST_TEST(status_of(*pair, opcode, 256) == IBV_WC_SUCCESS);
      BOOST_TEST(status_of(*pair, opcode, 257) == status);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_wrong_sequence_number_or_address_gets_no_answer) {
  for (const EndOptions& wrong : {EndOptions{.send_psn = 5}, EndOptions{.peer_lid = 9}}) {
    Pair pair(wrong, {});
    BOOST_TEST(status_of(pair, IBV_WR_RDMA_WRITE, 8) == IBV_WC_RETRY_EXC_ERR);
  }
}

BOOST_FIXTURE_TEST_CASE(one_end_cannot_start_its_sequence_anew_alone, Pair) {
  BOOST_TEST(status_of(*this, IBV_WR_RDMA_WRITE, 8) == IBV_WC_SUCCESS);
  BOOST_CHECK(a.modify(IBV_QPS_RESET) == 0 && a.modify(IBV_QPS_INIT) == 0);
  a.connect(b);
  BOOST_TEST(status_of(*this, IBV_WR_RDMA_WRITE, 8) == IBV_WC_RETRY_EXC_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_window_of_type_1_loses_its_key_when_it_is_bound_again, Windowed) {
  const Owned<ibv_mw> window = allocate(IBV_MW_TYPE_1);
  const auto bind_again = [&] {
    ibv_mw_bind request{.send_flags = IBV_SEND_SIGNALED, .bind_info = range()};
    BOOST_TEST(ibv_bind_mw(b.qp.get(), window.get(), &request) == 0);
    BOOST_TEST(b.completion().status == IBV_WC_SUCCESS);
    return window->rkey;
  };
  b.bytes[64] = 9;
  const std::uint32_t first = bind_again();
  BOOST_CHECK(read(b.address(64), first) == IBV_WC_SUCCESS && a.bytes[0] == 9);
  BOOST_TEST(ibv_dereg_mr(parent.get()) == EBUSY);
  BOOST_TEST(read(b.address(64), bind_again()) == IBV_WC_SUCCESS);
  BOOST_TEST(read(b.address(64), first) == IBV_WC_REM_ACCESS_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_send_invalidates_a_window_of_type_2, Windowed) {
  const Owned<ibv_mw> window = allocate(IBV_MW_TYPE_2);
  const std::uint32_t key = bind(*window, IBV_ACCESS_ZERO_BASED);
  b.bytes[64] = 9;
  BOOST_CHECK(read(0, key) == IBV_WC_SUCCESS && a.bytes[0] == 9);
  b.receive({});
  a.post({.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = key});
  const ibv_wc received = b.completion();
  BOOST_CHECK(received.wc_flags == IBV_WC_WITH_INV && received.invalidated_rkey == key);
  a.completion();
  BOOST_TEST(read(0, key) == IBV_WC_REM_ACCESS_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_bad_invalidation_gets_no_answer, Windowed) {
  const Owned<ibv_mw> window = allocate(IBV_MW_TYPE_2);
  const std::uint32_t key = bind(*window);
  b.receive({});
  const auto start = std::chrono::steady_clock::now();
  a.post({.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = ibv_inc_rkey(key)});
  BOOST_TEST(b.completion().status == IBV_WC_MW_BIND_ERR);
  BOOST_TEST(b.state() == IBV_QPS_ERR);
  BOOST_TEST(a.completion().status == IBV_WC_RETRY_EXC_ERR);
  BOOST_CHECK(std::chrono::steady_clock::now() - start > std::chrono::nanoseconds(4096 << a.options.timeout));
}

BOOST_AUTO_TEST_CASE(without_a_timeout_a_bad_invalidation_lasts_until_the_error_state) {
  auto [a, b] = Pair(EndOptions{.timeout = 0});
  b.receive({});
  a.post({.opcode = IBV_WR_SEND_WITH_INV, .invalidate_rkey = b.region->rkey});
  BOOST_TEST(b.completion().status == IBV_WC_MW_BIND_ERR);
  ibv_req_notify_cq(a.cq.get(), 0);
  BOOST_TEST(!is_readable(a.channel->fd, 100));
  a.modify(IBV_QPS_ERR);
  BOOST_TEST(a.completion().status != IBV_WC_SUCCESS);
}

BOOST_FIXTURE_TEST_CASE(a_window_opens_only_its_range_and_can_be_bound_after_an_invalidation, Windowed) {
  const Owned<ibv_mw> window = allocate(IBV_MW_TYPE_2);
  b.post({.opcode = IBV_WR_LOCAL_INV, .invalidate_rkey = bind(*window)});
  BOOST_TEST(b.completion().opcode == IBV_WC_LOCAL_INV);
  const std::uint32_t key = bind(*window);
  BOOST_TEST(read(b.address(64), key) == IBV_WC_SUCCESS);
  BOOST_TEST(read(b.address(65), key) == IBV_WC_REM_ACCESS_ERR);
}

// The seed leaves some of them to the poll.
BOOST_FIXTURE_TEST_CASE(a_small_send_is_there_once_it_is_polled, Pair) {
  for (unsigned char value = 1; value <= 32; ++value) {
    std::fill_n(a.bytes.begin(), 40, value);
    b.receive({b.entry(60, 10), b.entry(200, 30)});
    a.post(IBV_WR_SEND, {a.entry(0, 40)}, b);
    a.completion();
    b.completion();
    BOOST_TEST(std::ranges::count(b.bytes, value) == 40);
  }
}

}  // namespace verbcheck::tests
