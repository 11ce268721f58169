// Calls and requests with arguments that are wrong.
#include <boost/test/unit_test.hpp>

#include "rig.hpp"

namespace verbcheck::tests {
namespace {

// Returns what `call` does while the handle is wrong.
template <class Call>
auto with_wrong(std::uint32_t& handle, Call call) {
  constexpr std::uint32_t noise = 0xdeadbeef;
  handle ^= noise;
  const auto result = call();
  handle ^= noise;
  return result;
}

template <class Object>
int destroy_with_wrong_handle(const Owned<Object>& object) {
  return with_wrong(object->handle, [&] { return object.get_deleter()(object.get()); });
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_wrong_handle_fails_the_call_and_leaves_the_object) {
  Pair pair({}, {.shared_receives = true});
  End& b = pair.b;
  ibv_ah_attr route{.dlid = 1, .port_num = 1};
  BOOST_TEST(destroy_with_wrong_handle(
                 Owned<ibv_ah>(ibv_create_ah(b.domain.get(), &route), ibv_destroy_ah)) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(
                 Owned<ibv_mw>(ibv_alloc_mw(b.domain.get(), IBV_MW_TYPE_1), ibv_dealloc_mw)) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(b.qp) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(b.srq) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(b.cq) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(b.region) == ENOENT);
  BOOST_TEST(destroy_with_wrong_handle(b.domain) == ENOENT);
  const auto register_bytes = [&] { return ibv_reg_mr_iova2(b.domain.get(), b.bytes.data(), 8, 0, 0); };
  BOOST_CHECK(with_wrong(b.domain->handle, register_bytes) == nullptr && errno == ENOENT);

  b.receive({b.entry(0, 8)});
  BOOST_TEST(b.post(IBV_WR_RDMA_WRITE, {b.entry(0, 8)}, pair.a) == 0);
  BOOST_TEST(b.completion().status == IBV_WC_SUCCESS);
}

BOOST_FIXTURE_TEST_CASE(a_failed_reregistration_says_whether_the_library_or_the_kernel_refused, End) {
  BOOST_TEST(ibv_rereg_mr(region.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, bytes.data(), 0, 0) ==
             IBV_REREG_MR_ERR_INPUT);
  BOOST_TEST(ibv_rereg_mr(region.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
                          IBV_ACCESS_REMOTE_WRITE) == IBV_REREG_MR_ERR_CMD);
}

BOOST_AUTO_TEST_CASE(a_malformed_request_fails_in_its_completion) {
  Pair reliable;
  BOOST_TEST(reliable.a.post(IBV_WR_RDMA_WRITE, {}, reliable.b) == 0);
  BOOST_TEST(reliable.a.post(IBV_WR_ATOMIC_FETCH_AND_ADD, {reliable.a.entry(0, 9)}, reliable.b) == 0);
  BOOST_TEST(reliable.a.completion().status == IBV_WC_SUCCESS);
  BOOST_TEST(reliable.a.completion().status == IBV_WC_LOC_LEN_ERR);
  BOOST_CHECK(reliable.a.state() == IBV_QPS_ERR && reliable.b.state() == IBV_QPS_RTS);

  auto [a, b] = Pair(EndOptions{.type = IBV_QPT_UD});
  ibv_ah_attr route{.dlid = 1, .port_num = 1};
  const Owned<ibv_ah> handle(ibv_create_ah(a.domain.get(), &route), ibv_destroy_ah);
  BOOST_TEST(
      a.post({.wr_id = 7, .opcode = IBV_WR_RDMA_READ, .wr = {.ud = {handle.get(), b.qp->qp_num, qkey}}}) ==
      0);
  const ibv_wc failed = a.completion();
  BOOST_CHECK(failed.status == IBV_WC_LOC_QP_OP_ERR && failed.wr_id == 7);
}

BOOST_AUTO_TEST_CASE(a_write_with_a_bad_key_takes_the_receive_only_if_its_first_packet_has_the_immediate) {
  for (const auto& [size, status] : {std::pair{256U, IBV_WC_LOC_ACCESS_ERR}, {257U, IBV_WC_WR_FLUSH_ERR}}) {
    Pair pair(EndOptions{.path_mtu = IBV_MTU_256});
    pair.b.receive({});
    ibv_sge source = pair.a.entry(0, size);
    pair.a.post({.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE_WITH_IMM});
    BOOST_TEST(pair.a.completion().status == IBV_WC_REM_ACCESS_ERR);
    BOOST_TEST(pair.b.completion().status == status);
  }
}

BOOST_FIXTURE_TEST_CASE(an_empty_region_needs_a_page_and_gives_no_byte, Pair) {
  alignas(4096) static std::array<char, 16> page;
  BOOST_CHECK(ibv_reg_mr(b.domain.get(), page.data(), 0, every_access) == nullptr && errno == EINVAL);
  const Owned<ibv_mr> empty(ibv_reg_mr(b.domain.get(), &page[8], 0, every_access), ibv_dereg_mr);
  BOOST_REQUIRE(empty != nullptr);
  for (const std::uint32_t size : {0, 1}) {
    ibv_sge entry = a.entry(0, size);
    a.post({.sg_list = &entry,
            .num_sge = 1,
            .opcode = IBV_WR_RDMA_WRITE,
            .wr = {.rdma = {reinterpret_cast<std::uintptr_t>(empty->addr), empty->rkey}}});
    BOOST_TEST(a.completion().status == (size == 0 ? IBV_WC_SUCCESS : IBV_WC_REM_ACCESS_ERR));
  }
}

}  // namespace verbcheck::tests
