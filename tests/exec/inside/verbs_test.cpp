#include <boost/test/unit_test.hpp>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>
#include <numeric>
#include <thread>

#include "rig.hpp"

namespace verbcheck::tests {
namespace {

// Returns once the next entry is in the CQ, without polling it.
template <class Action>
void await_entry(End& end, Action action) {
  BOOST_REQUIRE(ibv_req_notify_cq(end.cq.get(), 0) == 0);
  action();
  BOOST_REQUIRE(is_readable(end.channel->fd, patience_ms));
  ibv_cq* cq = nullptr;
  void* cookie = nullptr;
  BOOST_REQUIRE(ibv_get_cq_event(end.channel.get(), &cq, &cookie) == 0);
  BOOST_CHECK(cq == end.cq.get() && cookie == &end);
  ibv_ack_cq_events(cq, 1);
}

int send_datagram(End& from, const End& to, bool global, std::uint32_t key) {
  ibv_ah_attr route{.dlid = 1, .is_global = global, .port_num = 1};
  ibv_query_gid(from.context.get(), 1, 0, &route.grh.dgid);
  const Owned<ibv_ah> handle(ibv_create_ah(from.domain.get(), &route), ibv_destroy_ah);
  ibv_sge entry = from.entry(0, 8);
  return from.post({.sg_list = &entry,
                    .num_sge = 1,
                    .opcode = IBV_WR_SEND,
                    .wr = {.ud = {handle.get(), to.qp->qp_num, key}}});
}

}  // namespace

BOOST_AUTO_TEST_CASE(symbols_have_their_versions) {
  void* library = dlopen("libibverbs.so", RTLD_NOW);
  BOOST_REQUIRE(library != nullptr);
  BOOST_CHECK(dlvsym(library, "ibv_get_device_list", "IBVERBS_1.1") ==
              dlsym(RTLD_DEFAULT, "ibv_get_device_list"));
  BOOST_CHECK(dlvsym(library, "ibv_reg_mr_iova2", "IBVERBS_1.8") != nullptr);
  BOOST_CHECK(dlvsym(library, "ibv_reg_mr_iova2", "IBVERBS_1.1") == nullptr);
  for (const char* user : {"libmlx5.so.1", "libmlx4.so.1", "libefa.so.1", "librdmacm.so.1"}) {
    BOOST_CHECK_MESSAGE(dlopen(user, RTLD_NOW) != nullptr, user);
  }
}

BOOST_FIXTURE_TEST_CASE(gathers_and_scatters_across_lines, Pair) {
  std::iota(a.bytes.begin(), a.bytes.end(), 1);
  for (int round = 0; round < 16; ++round) {
    b.bytes.fill(0);
    BOOST_REQUIRE(b.receive({b.entry(501, 99), b.entry(3, 400)}, 7) == 0);
    std::array entries{a.entry(5, 200), a.entry(205, 100)};
    BOOST_REQUIRE(
        a.post({.sg_list = entries.data(), .num_sge = 2, .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = 42}) ==
        0);
    const ibv_wc received = b.completion();
    BOOST_CHECK(received.wr_id == 7 && received.byte_len == 300 && received.imm_data == 42);
    BOOST_CHECK(received.opcode == IBV_WC_RECV && received.wc_flags == IBV_WC_WITH_IMM);
    BOOST_CHECK(std::equal(&a.bytes[5], &a.bytes[104], &b.bytes[501]));
    BOOST_CHECK(std::equal(&a.bytes[104], &a.bytes[305], &b.bytes[3]));
    BOOST_CHECK(b.bytes[2] == 0 && b.bytes[204] == 0 && b.bytes[600] == 0);
    BOOST_CHECK(a.completion().opcode == IBV_WC_SEND);
  }
}

BOOST_FIXTURE_TEST_CASE(inline_data_is_copied_at_the_post, Pair) {
  std::uint64_t unregistered = 5;
  BOOST_REQUIRE(a.post(IBV_WR_SEND, {{reinterpret_cast<std::uintptr_t>(&unregistered), 8, 0}}, b,
                       IBV_SEND_INLINE) == 0);
  unregistered = 6;
  b.receive({b.entry(0, 8)});
  b.completion();
  BOOST_TEST(b.bytes[0] == 5);
  BOOST_TEST(a.post(IBV_WR_SEND, {a.entry(0, 33)}, b, IBV_SEND_INLINE) == EINVAL);
}

BOOST_FIXTURE_TEST_CASE(a_source_that_the_device_fills_is_not_in_use, Pair) {
  for (unsigned char value = 1; value <= 16; ++value) {
    b.bytes[0] = value;
    b.receive({b.entry(64, 8)});
    a.post(IBV_WR_RDMA_READ, {a.entry(0, 8)}, b);
    a.post(IBV_WR_SEND, {a.entry(0, 8)}, b, IBV_SEND_FENCE);
    BOOST_TEST(b.completion().status == IBV_WC_SUCCESS);
    BOOST_TEST(b.bytes[64] == value);
    BOOST_TEST(a.completion().opcode == IBV_WC_RDMA_READ);
    a.completion();
  }
}

BOOST_FIXTURE_TEST_CASE(atomics_return_the_old_word, Pair) {
  const auto apply = [&](ibv_wr_opcode opcode, std::uint64_t first, std::uint64_t second) {
    ibv_sge entry = a.entry(0, 8);
    a.post({.sg_list = &entry,
            .num_sge = 1,
            .opcode = opcode,
            .wr = {.atomic = {b.address(), first, second, b.region->rkey}}});
    BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
    return a.bytes[0];
  };
  BOOST_TEST(apply(IBV_WR_ATOMIC_FETCH_AND_ADD, 3, 0) == 0);
  BOOST_TEST(apply(IBV_WR_ATOMIC_CMP_AND_SWP, 2, 8) == 3);
  BOOST_TEST(apply(IBV_WR_ATOMIC_CMP_AND_SWP, 3, 9) == 3);
  BOOST_TEST(apply(IBV_WR_ATOMIC_FETCH_AND_ADD, 0, 0) == 9);
}

BOOST_FIXTURE_TEST_CASE(regions_can_have_addresses_of_their_own, Pair) {
  const Owned<ibv_mr> sink(ibv_reg_mr_iova(a.domain.get(), &a.bytes[100], 16, 0x5000, every_access),
                           ibv_dereg_mr);
  const Owned<ibv_mr> source(ibv_reg_mr_iova(b.domain.get(), &b.bytes[200], 16, 0, every_access),
                             ibv_dereg_mr);
  b.bytes[204] = 77;
  ibv_sge entry{0x5002, 1, sink->lkey};
  a.post({.sg_list = &entry, .num_sge = 1, .opcode = IBV_WR_RDMA_READ, .wr = {.rdma = {4, source->rkey}}});
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
  BOOST_TEST(a.bytes[102] == 77);
}

BOOST_FIXTURE_TEST_CASE(a_region_keeps_its_key_when_its_rights_change, Pair) {
  const std::uint32_t key = b.region->rkey;
  const auto change = [&](int access) {
    BOOST_TEST(ibv_rereg_mr(b.region.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, access) == 0);
    BOOST_TEST(b.region->rkey == key);
  };
  change(IBV_ACCESS_REMOTE_READ);
  change(IBV_ACCESS_LOCAL_WRITE);
  a.bytes[0] = 5;
  b.receive({b.entry(0, 8)});
  a.post(IBV_WR_SEND, {a.entry(0, 8)}, b);
  BOOST_CHECK(b.completion().status == IBV_WC_SUCCESS && b.bytes[0] == 5);
  a.completion();
  a.post(IBV_WR_RDMA_READ, {a.entry(0, 8)}, b);
  BOOST_TEST(a.completion().status == IBV_WC_REM_ACCESS_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_region_that_is_moved_gets_a_new_key, Pair) {
  const std::uint32_t key = b.region->rkey;
  BOOST_TEST(ibv_rereg_mr(b.region.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, b.bytes.data(), 8, 0) ==
             0);
  BOOST_CHECK(b.region->rkey != key && b.region->length == 8);
  a.post(IBV_WR_RDMA_READ, {a.entry(0, 8)}, b);
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
}

BOOST_FIXTURE_TEST_CASE(the_device_ignores_mprotect, Pair) {
  constexpr std::size_t page = 1 << 16;
  auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  Owned<ibv_mr> sink(ibv_reg_mr(a.domain.get(), pages, 2 * page, every_access), ibv_dereg_mr);
  mprotect(pages + page, page, PROT_READ);
  std::iota(b.bytes.begin(), b.bytes.end(), 1);
  char* across = pages + page - 100;
  a.post(IBV_WR_RDMA_READ, {{reinterpret_cast<std::uintptr_t>(across), 200, sink->lkey}}, b);
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
  BOOST_TEST(std::memcmp(across, b.bytes.data(), 200) == 0);
  sink.reset();
  munmap(pages, 2 * page);
}

// The device stores many at a time. A CPU that looks at the last one first must never find it ahead.
BOOST_AUTO_TEST_CASE(a_stream_of_writes_becomes_visible_in_order) {
  constexpr std::size_t words = 64;
  constexpr std::uint64_t rounds = 300;
  Pair pair(EndOptions{.depth = words});
  auto* target = reinterpret_cast<std::uint64_t*>(pair.b.bytes.data());
  std::atomic<bool> overtaken = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      std::uint64_t later = 0;
      for (std::size_t i = words; i-- > 0;) {
        if (const std::uint64_t seen = std::atomic_ref(target[i]); seen < std::exchange(later, seen))
          overtaken = true;
      }
    }
  });
  for (std::uint64_t round = 1; round <= rounds; ++round) {
    ibv_sge entry{reinterpret_cast<std::uintptr_t>(&round), sizeof round};
    for (std::size_t i = 0; i < words; ++i) {
      ibv_send_wr request{.sg_list = &entry,
                          .num_sge = 1,
                          .opcode = IBV_WR_RDMA_WRITE,
                          .send_flags = IBV_SEND_INLINE | (i + 1 == words ? unsigned{IBV_SEND_SIGNALED} : 0U),
                          .wr = {.rdma = {pair.b.address(i * sizeof round), pair.b.region->rkey}}};
      ibv_send_wr* refused = nullptr;
      BOOST_REQUIRE(ibv_post_send(pair.a.qp.get(), &request, &refused) == 0);
    }
    pair.a.completion();
  }
  pair.a.post(IBV_WR_RDMA_READ, {pair.a.entry(0, 8)}, pair.b);
  pair.a.completion();
  BOOST_TEST(!overtaken);
  BOOST_TEST(target[words - 1] == rounds);
}

BOOST_FIXTURE_TEST_CASE(only_polling_frees_a_slot, Pair) {
  for (int i = 0; i < 4; ++i) await_entry(a, [&] { BOOST_TEST(a.post(IBV_WR_RDMA_WRITE, {}, b) == 0); });
  BOOST_TEST(a.post(IBV_WR_RDMA_WRITE, {}, b) == ENOMEM);
  a.completion();

  ibv_send_wr second{.opcode = IBV_WR_RDMA_WRITE};
  ibv_send_wr first{.next = &second, .opcode = IBV_WR_RDMA_WRITE};
  ibv_send_wr* refused = nullptr;
  BOOST_TEST(ibv_post_send(a.qp.get(), &first, &refused) == ENOMEM);
  BOOST_TEST(refused == &second);

  for (int i = 0; i < 4; ++i) BOOST_TEST(b.receive({}) == 0);
  BOOST_TEST(b.receive({}) == ENOMEM);
}

BOOST_FIXTURE_TEST_CASE(a_batch_of_work_requests_is_posted_whole_or_not_at_all, Pair) {
  ibv_qp_ex* qp = ibv_qp_to_qp_ex(a.qp.get());
  const auto start_batch = [&](std::uint64_t first_id, int count) {
    ibv_wr_start(qp);
    for (int i = 0; i < count; ++i) {
      qp->wr_id = first_id + i;
      qp->wr_flags = IBV_SEND_SIGNALED;
      ibv_wr_send(qp);
      ibv_wr_set_sge(qp, a.region->lkey, a.address(), 8);
    }
  };
  start_batch(10, 5);
  BOOST_TEST(ibv_wr_complete(qp) == ENOMEM);
  start_batch(20, 1);
  ibv_wr_abort(qp);
  start_batch(30, 1);
  BOOST_TEST(ibv_wr_complete(qp) == 0);
  await_entry(b, [&] { b.receive({b.entry(0, 64)}, 9); });
  BOOST_TEST(a.completion().wr_id == 30U);

  ibv_poll_cq_attr none{};
  BOOST_REQUIRE(ibv_start_poll(b.extended_cq, &none) == 0);
  BOOST_CHECK(b.extended_cq->wr_id == 9 && ibv_wc_read_byte_len(b.extended_cq) == 8);
  BOOST_TEST(ibv_next_poll(b.extended_cq) == ENOENT);
  ibv_end_poll(b.extended_cq);
}

BOOST_FIXTURE_TEST_CASE(a_completion_has_the_time_at_which_it_was_added, Pair) {
  const auto device_time = [&] {
    ibv_values_ex values{.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
    BOOST_REQUIRE(ibv_query_rt_values_ex(a.context.get(), &values) == 0);
    return static_cast<std::uint64_t>(values.raw_clock.tv_nsec);
  };
  const std::uint64_t before = device_time();
  await_entry(a, [&] { a.post(IBV_WR_RDMA_WRITE, {}, b); });
  const std::uint64_t after = device_time();
  ibv_poll_cq_attr none{};
  BOOST_REQUIRE(ibv_start_poll(a.extended_cq, &none) == 0);
  BOOST_TEST(ibv_wc_read_completion_ts(a.extended_cq) >= before);
  BOOST_TEST(ibv_wc_read_completion_ts(a.extended_cq) <= after);
  ibv_end_poll(a.extended_cq);
}

BOOST_FIXTURE_TEST_CASE(a_parent_domain_stands_for_its_base, Pair) {
  ibv_td_init_attr plain{};
  const Owned<ibv_td> threads(ibv_alloc_td(a.context.get(), &plain), ibv_dealloc_td);
  ibv_parent_domain_init_attr asked{.pd = a.domain.get(), .td = threads.get()};
  const Owned<ibv_pd> parent(ibv_alloc_parent_domain(a.context.get(), &asked), ibv_dealloc_pd);
  const Owned<ibv_mr> source(ibv_reg_mr(parent.get(), a.bytes.data(), 8, 0), ibv_dereg_mr);
  a.post(IBV_WR_RDMA_WRITE, {{a.address(), 8, source->lkey}}, b);
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
  BOOST_TEST(ibv_dealloc_td(threads.get()) == EBUSY);
}

BOOST_FIXTURE_TEST_CASE(arming_sees_only_later_entries, Pair) {
  await_entry(a, [&] { a.post(IBV_WR_RDMA_WRITE, {}, b); });
  ibv_req_notify_cq(a.cq.get(), 0);
  fcntl(a.channel->fd, F_SETFL, O_NONBLOCK);
  ibv_cq* cq = nullptr;
  void* cookie = nullptr;
  BOOST_CHECK(ibv_get_cq_event(a.channel.get(), &cq, &cookie) == -1 && errno == EAGAIN);
}

BOOST_FIXTURE_TEST_CASE(solicited_arming_skips_other_messages, Pair) {
  ibv_req_notify_cq(b.cq.get(), 1);
  for (const unsigned flags : {0U, unsigned{IBV_SEND_SOLICITED}}) {
    b.receive({});
    a.post(IBV_WR_SEND, {}, b, flags);
    b.completion();
    b.state();  // A call comes after all that the server has begun.
    BOOST_TEST(is_readable(b.channel->fd, 0) == (flags != 0));
  }
  b.qp.reset();
  b.cq.reset();
  BOOST_TEST(!is_readable(b.channel->fd, 0), "a CQ takes its unread events with it");
}

BOOST_FIXTURE_TEST_CASE(a_bad_key_fails_both_ends_and_flushes, Pair) {
  b.receive({}, 5);
  ibv_sge entry = a.entry(0, 8);
  a.post({.wr_id = 1,
          .sg_list = &entry,
          .num_sge = 1,
          .opcode = IBV_WR_RDMA_WRITE,
          .wr = {.rdma = {b.address(), 0}}});
  a.post(IBV_WR_RDMA_WRITE, {}, b);
  BOOST_TEST(a.completion().status == IBV_WC_REM_ACCESS_ERR);
  BOOST_TEST(a.completion().status == IBV_WC_WR_FLUSH_ERR);
  const ibv_async_event event = b.async_event();
  BOOST_CHECK(event.event_type == IBV_EVENT_QP_ACCESS_ERR && event.element.qp == b.qp.get());
  const ibv_wc flushed = b.completion();
  BOOST_CHECK(flushed.status == IBV_WC_WR_FLUSH_ERR && flushed.wr_id == 5 && flushed.qp_num == b.qp->qp_num);
  BOOST_CHECK(a.state() == IBV_QPS_ERR && b.state() == IBV_QPS_ERR);

  for (End* end : {&a, &b}) BOOST_CHECK(end->modify(IBV_QPS_RESET) == 0 && end->modify(IBV_QPS_INIT) == 0);
  a.connect(b);
  b.connect(a);
  a.post(IBV_WR_RDMA_WRITE, {a.entry(0, 8)}, b);
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
}

BOOST_AUTO_TEST_CASE(each_failure_has_its_status) {
  const auto status_of = [](const EndOptions& options, auto provoke) {
    Pair pair(options);
    provoke(pair.a, pair.b);
    return pair.a.completion().status;
  };
  const auto write = [](End& a, End& b) { a.post(IBV_WR_RDMA_WRITE, {a.entry(0, 8)}, b); };
  BOOST_TEST(status_of({.access = IBV_ACCESS_REMOTE_READ}, write) == IBV_WC_REM_ACCESS_ERR);
  BOOST_TEST(status_of({.rnr_retry = 0}, [](End& a, End& b) { a.post(IBV_WR_SEND, {}, b); }) ==
             IBV_WC_RNR_RETRY_EXC_ERR);
  const auto unmapped_source = [](End& a, End& b) {
    a.post(IBV_WR_RDMA_WRITE, {{64, 8, a.region->lkey}}, b);
  };
  BOOST_TEST(status_of({}, unmapped_source) == IBV_WC_LOC_PROT_ERR);
  const auto closed_peer = [&](End& a, End& b) {
    b.qp.reset();
    write(a, b);
  };
  BOOST_TEST(status_of({}, closed_peer) == IBV_WC_RETRY_EXC_ERR);
}

BOOST_FIXTURE_TEST_CASE(a_reset_takes_entries_out_of_the_cq, Pair) {
  await_entry(a, [&] { a.post(IBV_WR_RDMA_WRITE, {}, b); });
  BOOST_TEST(a.modify(IBV_QPS_RESET) == 0);
  ibv_wc entry{};
  BOOST_TEST(ibv_poll_cq(a.cq.get(), 1, &entry) == 0);
}

BOOST_FIXTURE_TEST_CASE(a_resized_cq_keeps_its_entries, Pair) {
  for (std::uint64_t id = 0; id < 3; ++id)
    await_entry(a, [&] { a.post({.wr_id = id, .opcode = IBV_WR_RDMA_WRITE}); });
  a.completion();
  BOOST_TEST(ibv_resize_cq(a.cq.get(), 1) == EINVAL);
  BOOST_TEST(ibv_resize_cq(a.cq.get(), 2) == 0);
  BOOST_TEST(a.completion().wr_id == 1U);
  BOOST_TEST(a.completion().wr_id == 2U);
}

BOOST_AUTO_TEST_CASE(a_shared_receive_queue_reports_its_limit_and_the_last_request) {
  auto [a, b] = Pair({}, {.shared_receives = true});
  for (int i = 0; i < 2; ++i) b.receive({});
  ibv_srq_attr limit{.srq_limit = 2};
  BOOST_TEST(ibv_modify_srq(b.srq.get(), &limit, IBV_SRQ_LIMIT) == 0);
  a.post(IBV_WR_SEND, {}, b);
  const ibv_async_event event = b.async_event();
  BOOST_CHECK(event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED && event.element.srq == b.srq.get());
  BOOST_TEST(b.completion().qp_num == b.qp->qp_num);
  b.modify(IBV_QPS_ERR);
  BOOST_TEST(b.async_event().event_type == IBV_EVENT_QP_LAST_WQE_REACHED);
  BOOST_TEST(ibv_destroy_srq(b.srq.get()) == EBUSY);
}

BOOST_AUTO_TEST_CASE(datagrams_need_the_q_key_and_say_where_they_came_from) {
  auto [a, b] = Pair(EndOptions{.type = IBV_QPT_UD});
  b.receive({b.entry(0, 48)});
  send_datagram(a, b, false, qkey + 1);
  BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
  send_datagram(a, b, true, qkey);
  const ibv_wc received = b.completion();
  BOOST_CHECK(received.byte_len == 48 && received.src_qp == a.qp->qp_num && received.wc_flags == IBV_WC_GRH);
  ibv_gid gid{};
  ibv_query_gid(a.context.get(), 1, 0, &gid);
  BOOST_CHECK(std::ranges::equal(reinterpret_cast<ibv_grh*>(b.bytes.data())->sgid.raw, gid.raw));
}

BOOST_AUTO_TEST_CASE(a_datagram_that_is_too_long_takes_only_a_shared_receive) {
  for (const bool is_shared : {false, true}) {
    auto [a, b] = Pair(EndOptions{.type = IBV_QPT_UD, .shared_receives = is_shared});
    b.receive({b.entry(0, 47)}, 7);
    ibv_req_notify_cq(b.cq.get(), 0);
    send_datagram(a, b, true, qkey);
    BOOST_TEST(a.completion().status == IBV_WC_SUCCESS);
    BOOST_TEST(is_readable(b.channel->fd, 1000) == is_shared);
    BOOST_TEST(std::ranges::count(b.bytes, 0) == std::ssize(b.bytes));
    b.modify(IBV_QPS_ERR);
    const ibv_wc received = b.completion();
    BOOST_TEST(received.wr_id == 7U);
    BOOST_TEST(received.status == (is_shared ? IBV_WC_LOC_LEN_ERR : IBV_WC_WR_FLUSH_ERR));
  }
}

BOOST_AUTO_TEST_CASE(a_message_that_has_completed_outlives_its_sender) {
  for (int round = 0; round < 16; ++round) {
    auto [a, b] = Pair(EndOptions{.type = IBV_QPT_UC});
    b.receive({b.entry(0, 8)});
    a.post(IBV_WR_SEND, {a.entry(0, 8)}, b, IBV_SEND_INLINE);
    a.completion();
    a.qp.reset();
    BOOST_TEST(b.completion().byte_len == 8U);
  }
}

BOOST_FIXTURE_TEST_CASE(misuse_fails_as_it_does_in_the_kernel, End) {
  BOOST_TEST(post(IBV_WR_SEND, {}, *this) == EINVAL);
  BOOST_TEST(modify(IBV_QPS_RTS) == EINVAL);
  ibv_qp_attr bare{.qp_state = IBV_QPS_RTR};
  BOOST_TEST(ibv_modify_qp(qp.get(), &bare, IBV_QP_STATE) == EINVAL);
  connect(*this);
  BOOST_TEST(post(IBV_WR_SEND, {entry(0, 1), entry(1, 1), entry(2, 1)}, *this) == EINVAL);
  BOOST_TEST(ibv_destroy_cq(cq.get()) == EBUSY);
  BOOST_TEST(ibv_destroy_comp_channel(channel.get()) == EBUSY);
  BOOST_TEST(ibv_dealloc_pd(domain.get()) == EBUSY);
  void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  BOOST_CHECK(ibv_reg_mr(domain.get(), page, 4096, IBV_ACCESS_LOCAL_WRITE) == nullptr && errno == EFAULT);
  munmap(page, 4096);
}

BOOST_FIXTURE_TEST_CASE(what_the_device_lacks_is_not_supported, Pair) {
  BOOST_CHECK(ibv_reg_mr(a.domain.get(), a.bytes.data(), 8, IBV_ACCESS_ON_DEMAND) == nullptr &&
              errno == EOPNOTSUPP);
  ibv_qp_init_attr raw{.send_cq = a.cq.get(), .recv_cq = a.cq.get(), .qp_type = IBV_QPT_RAW_PACKET};
  BOOST_CHECK(ibv_create_qp(a.domain.get(), &raw) == nullptr && errno == EOPNOTSUPP);
  BOOST_TEST(a.post(IBV_WR_TSO, {}, b) == EOPNOTSUPP);
  BOOST_TEST(a.modify(IBV_QPS_SQD) == EOPNOTSUPP);
}

// Enough to wrap the journal, and to use every slot of the queues many times.
BOOST_FIXTURE_TEST_CASE(threads_share_a_queue_pair, Pair) {
  constexpr std::uint64_t each = 5000;
  std::atomic<std::uint64_t> sum_of_ids = 0;
  const auto work = [&] {
    for (std::uint64_t id = 1; id <= each; ++id) {
      a.post({.wr_id = id, .opcode = IBV_WR_RDMA_WRITE});
      sum_of_ids += a.completion().wr_id;
    }
  };
  std::thread other(work);
  work();
  other.join();
  BOOST_TEST(sum_of_ids == each * (each + 1));
}

}  // namespace verbcheck::tests
