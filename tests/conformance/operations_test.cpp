// What each operation does when nothing goes wrong.
#include "conformance/backend.hpp"

using namespace verbcheck;
using namespace verbcheck::tests;

namespace {

// A step for both nodes, between two messages whose order matters.
std::string keep_order() { return device().guarantees.has(Guarantee::delivery_order) ? "" : "{barrier: m},"; }

}  // namespace

BOOST_AUTO_TEST_SUITE(requests)

BOOST_AUTO_TEST_CASE(write_lands_where_it_is_aimed) {
  BOOST_TEST(result_of({.a = "{write: {qp: ab, local: data, remote: inbox + 3, size: 5000, id: 9}},"
                             "{poll: {cq: ab.send, as: wc}}",
                        .observe = {"filled(b.inbox + 3, 5000, 1)", "u8(b.inbox + 2)", "u8(b.inbox + 5003)",
                                    "a.wc.id", "a.wc.ok", "a.wc.is_recv", "a.wc.size"}}) ==
             values(1, 0, 0, 9, 1, 0, 0));
}

BOOST_AUTO_TEST_CASE(send_takes_receives_in_order) {
  BOOST_TEST(result_of({.a = "{wait_signal: go}, {send: {qp: ab, value: 5, size: 2}}," + keep_order() +
                             "{send: {qp: ab, local: data, size: 3000, "
                             "imm: 0x01020304}}",
                        .b = "{recv: {qp: ab, local: word, id: 1}}, {recv: {qp: ab, local: inbox, id: 2}},"
                             "{signal: go}, {poll: {cq: ab.recv, as: x}}," +
                             keep_order() + "{poll: {cq: ab.recv, as: y}}",
                        .observe = {"u64(b.word)", "b.x.id", "b.x.size", "b.x.has_imm", "b.y.id", "b.y.size",
                                    "b.y.imm", "b.y.is_recv", "filled(b.inbox, 3000, 1)"}}) ==
             with({Feature::send_immediate}, values(5, 1, 2, 0, 2, 3000, 0x01020304, 1, 1)));
}

BOOST_AUTO_TEST_CASE(write_with_immediate_takes_a_receive_but_not_its_buffer) {
  BOOST_TEST(result_of({.a = "{wait_signal: go},"
                             "{write: {qp: ab, local: data, remote: inbox, size: 100, imm: 7}}," +
                             keep_order() + "{send: {qp: ab}}",
                        .b = "{recv: {qp: ab, local: word}}, {recv: {qp: ab}}, {signal: go},"
                             "{poll: {cq: ab.recv, as: x}},"
                             "{set: {seen: 'filled(inbox, 100, 1)', is_write: x.opcode == write}}," +
                             keep_order() + "{poll: {cq: ab.recv, as: empty}}",
                        .observe = {"b.seen", "b.is_write", "b.x.size", "b.x.imm", "u64(b.word)",
                                    "b.empty.size"}}) == values(1, 1, 100, 7, 0, 0));
}

BOOST_AUTO_TEST_CASE(read_follows_an_earlier_write) {
  BOOST_TEST(
      result_of(
          {.a = "{write: {qp: ab, value: 77, remote: data, signaled: false}},"
                "{read: {qp: ab, local: inbox, remote: data, size: 4000}}, {poll: {cq: ab.send, as: wc}},"
                "{set: {first: u64(inbox), rest: 'filled(inbox + 8, 3992, 2)'}}",
           .observe = {"a.first", "a.rest", "a.wc.size"}}) ==
      with({Feature::unsignaled}, values(77, 1, 4000)));
}

BOOST_AUTO_TEST_CASE(atomics_return_the_old_value) {
  BOOST_TEST(
      result_of({.a = "{fetch_add: {qp: ab, local: inbox, remote: word, add: 5}},"
                      "{compare_swap: {qp: ab, local: inbox + 8, remote: word, expect: 4, swap: 1}},"
                      "{compare_swap: {qp: ab, local: inbox + 16, remote: word, expect: 5, swap: 300}},"
                      "{poll: {cq: ab.send, count: 3, as: wc}}",
                 .observe = {"u64(a.inbox)", "u64(a.inbox + 8)", "u64(a.inbox + 16)", "u64(b.word)",
                             "a.wc.size"}}) == with({Feature::atomics}, values(0, 5, 5, 300, 8)));
}

BOOST_AUTO_TEST_CASE(fence_waits_for_a_read) {
  BOOST_TEST(result_of({.a = "{read: {qp: ab, local: inbox, remote: data, size: 64}},"
                             "{write: {qp: ab, local: inbox, remote: inbox, size: 64, fence: true}}",
                        .observe = {"filled(b.inbox, 64, 2)"}}) == with({Feature::fence}, values(1)));
}

BOOST_AUTO_TEST_CASE(inline_data_is_copied_at_the_post) {
  BOOST_TEST(result_of({.a = "{write: {qp: ab, local: data, remote: inbox, size: 32, inline: true}},"
                             "{fill: {at: data, size: 32, byte: 9}}",
                        .observe = {"filled(b.inbox, 32, 1)"}}) == with({Feature::inline_writes}, values(1)));
}

BOOST_AUTO_TEST_CASE(gather_and_scatter_lists) {
  BOOST_TEST(result_of({.a = "{store: {at: word, value: 0x0706}}, {wait_signal: go},"
                             "{send: {qp: ab, gather: [{at: data, size: 3}, {at: word, size: 2}]}}",
                        .b = "{recv: {qp: ab, gather: [{at: inbox, size: 4}, {at: word, size: 8}]}},"
                             "{signal: go}, {poll: ab.recv}",
                        .observe = {"u64(b.inbox)", "u64(b.word)"}}) == values(0x06010101, 7));
}

BOOST_AUTO_TEST_CASE(the_end_waits_for_unsignaled_requests) {
  BOOST_TEST(
      result_of(
          {.a = "{repeat: 16, as: i, do: [{write: {qp: ab, local: data, remote: inbox + 512 * i, size: 512" +
                quietly() + "}}]}",
           .observe = {"filled(b.inbox, 8KiB, 1)"}}) == values(1));
}

BOOST_AUTO_TEST_CASE(a_send_left_waiting_is_a_warning) {
  const RunResult result =
      run({.a = raise_flag("word", quietly()) +
                ", {send: {qp: ab}}, {write: {qp: ab, local: data, size: 8, remote: word}}",
           .observe = {"u64(b.word)"}});
  if (!waits_for_receives()) {
    BOOST_TEST((result.violation && result.violation->kind == ViolationKind::completion_error));
    return;
  }
  BOOST_TEST(result.warnings.size() == 1U);
  BOOST_TEST_REQUIRE(result.outcome_counts.size() == 1U);
  BOOST_TEST(text_of(result.outcome_counts.begin()->first) == values(1));
}

BOOST_AUTO_TEST_CASE(uc_carries_writes_and_sends) {
  BOOST_TEST(result_of({.connection = "service: uc",
                        .a = "{wait_signal: go}, {write: {qp: ab, local: data, remote: inbox, size: 2000}},"
                             "{send: {qp: ab, value: 4, signaled: false}}",
                        .b = "{recv: {qp: ab, local: word}}, {signal: go}",
                        .observe = {"filled(b.inbox, 2000, 1)", "u64(b.word)"}}) ==
             with({Feature::uc}, values(1, 4)));
}

BOOST_AUTO_TEST_CASE(ud_leaves_room_for_the_header_and_names_the_sender) {
  BOOST_TEST(
      result_of(
          {.connection = "service: ud",
           .a = "{recv: {qp: ab, local: inbox}}, {wait_signal: go}, {send: {qp: ab, local: data, size: 200}},"
                "{poll: ab.recv}",
           .b = "{recv: {qp: ab, local: inbox}}, {signal: go}, {poll: {cq: ab.recv, as: wc}},"
                "{send: {qp: ab, value: 6, to: wc.source}}",
           .observe = {"filled(b.inbox + 40, 200, 1)", "b.wc.size", "u64(a.inbox + 40)"}}) ==
      with({Feature::ud}, values(1, 240, 6)));
}

BOOST_AUTO_TEST_CASE(srq_serves_several_queue_pairs_and_warns_at_its_limit) {
  BOOST_TEST(
      result_of(
          {.node = "srqs: {pool: {depth: 4}}, cqs: {main: {depth: 4}}",
           .connection = "srq: pool, recv_cq: main",
           .connections = "second: {between: [a, b], srq: pool, recv_cq: main}",
           .a = "{wait_signal: go}, {send: {qp: second, value: 1}}, {wait_signal: go}, {send: {qp: ab, "
                "value: 2}}",
           .b = "{repeat: 3, as: i, do: [{recv: {srq: pool, local: inbox + 8 * i, size: 8, id: i}}]},"
                "{arm_srq: {srq: pool, limit: 2}}, {signal: go}, {poll: {cq: main, as: x}}, {signal: go},"
                "{poll: {cq: main, as: y}}, {wait_async: {as: event}},"
                "{set: {named: x.qp == second and y.qp == ab, warned: event.kind == srq_limit_reached}}",
           .observe = {"b.named", "b.warned", "b.y.id", "u64(b.inbox)", "u64(b.inbox + 8)"}}) ==
      with({Feature::srq}, values(1, 1, 1, 1, 2)));
}

BOOST_AUTO_TEST_CASE(each_nic_of_a_node_carries_its_own_connection) {
  BOOST_TEST(
      result_of(
          {.node = "nics: 2, cqs: {main: {depth: 2}}",
           .connection = "send_cq: main",
           .connections = "second: {between: [a, b], nic: 1, send_cq: main}",
           .a = "{write: {qp: ab, local: data, remote: inbox, size: 64}},"
                "{read: {qp: second, local: inbox, remote: data, size: 64}}, {poll: {cq: main, count: 2}}",
           .observe = {"filled(b.inbox, 64, 1)", "filled(a.inbox, 64, 2)"}}) == values(1, 1));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(events)

BOOST_AUTO_TEST_CASE(a_shared_channel_names_the_cq) {
  BOOST_TEST(result_of({.node = "cqs: {one: {depth: 2}, two: {depth: 2, channel: one}}",
                        .connection = "send_cq: two, recv_cq: one",
                        .a = "{arm: one}, {arm: two}," + raise_flag() +
                             ","
                             "{wait_event: {cq: one, as: raised}}, {try_poll: {cq: two, as: wc}},"
                             "{try_event: {cq: one, as: more}}, {set: {right: raised == two}}",
                        .observe = {"a.right", "a.wc.found", "a.more"}}) == values(1, 1, 0));
}

BOOST_AUTO_TEST_CASE(arming_after_the_entry_gives_no_event) {
  BOOST_TEST(
      result_of(
          {.a = raise_flag() + "," + raise_flag() +
                ","
                "{compute: 200ms}, {arm: ab.send}, {compute: 5ms}, {try_event: {cq: ab.send, as: raised}},"
                "{try_poll: {cq: ab.send, as: wc}}",
           .observe = {"a.raised", "a.wc.found"}}) == values(0, 1));
}

BOOST_AUTO_TEST_CASE(solicited_arming_ignores_other_messages) {
  BOOST_TEST(
      result_of(
          {.a = "{wait_signal: go}, {send: {qp: ab}}, {wait_signal: go}, {send: {qp: ab, solicited: true}}",
           .b = "{recv: {qp: ab}}, {recv: {qp: ab}}, {arm: {cq: ab.recv, solicited: true}}, {signal: go},"
                "{poll: ab.recv}, {try_event: {cq: ab.recv, as: early}}, {signal: go}, {wait_event: ab.recv}",
           .observe = {"b.early"}}) == with({Feature::solicited}, values(0)));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(life_cycle)

BOOST_AUTO_TEST_CASE(queue_pairs_are_created_connected_and_made_again) {
  const std::string round =
      "{create: ab}, {recv: {qp: ab, local: inbox + 8 * i, size: 8}}, {barrier: m}, {connect: ab},"
      "{barrier: m}, {send: {qp: ab, value: i + 1}}, {poll: ab.send}, {poll: ab.recv},"
      "{barrier: m}, {destroy: ab}";
  const std::string steps = "{repeat: 2, as: i, do: [" + round + "]}";
  BOOST_TEST(result_of({.connection = "state: absent",
                        .a = steps,
                        .b = steps,
                        .observe = {"u64(a.inbox)", "u64(b.inbox + 8)"}}) == values(1, 2));
}

// Through librdmacm, a `connect` that waited for its other end would never return here.
BOOST_AUTO_TEST_CASE(nodes_connect_in_different_orders) {
  BOOST_TEST(result_of({.connection = "state: created",
                        .connections = "second: {between: [a, b], state: created}",
                        .a = "{connect: ab}, {connect: second}, {wait_signal: go}," + raise_flag() +
                             ", {await: u64(word) == 2}",
                        .b = "{connect: second}, {connect: ab}, {signal: go}, {await: u64(word) == 1},"
                             "{write: {qp: second, local: data, size: 1, remote: word}}",
                        .observe = {"u64(a.word)", "u64(b.word)"}}) == values(2, 1));
}

BOOST_AUTO_TEST_CASE(reset_drops_receives_and_allows_a_new_connection) {
  const std::string again =
      "{barrier: m}, {reset: ab}, {recv: {qp: ab, local: inbox, id: 2}}, {connect: ab}, {barrier: m},";
  BOOST_TEST(
      result_of({.a = raise_flag() + ", {poll: ab.send}," + again + "{send: {qp: ab, value: 3}}",
                 .b = "{recv: {qp: ab, local: data, id: 1}}," + again + "{poll: {cq: ab.recv, as: wc}}",
                 .observe = {"b.wc.id", "u64(b.inbox)"}}) ==
      (habits().reuses_queue_pairs ? values(2, 3) : "invalid-request"));
}

BOOST_AUTO_TEST_CASE(drain_flushes_without_a_violation) {
  // On EFA a SEND neither waits for a receive nor can be posted after the drain.
  if (habits().ignores_rnr_retry) {
    BOOST_TEST(result_of({.a = "{recv: {qp: ab, id: 1}}, {drain: ab}, {poll: {cq: ab.recv, as: x}}",
                          .observe = {"a.x.status", "a.x.id"}}) == values(Status::wr_flush_err, 1));
    return;
  }
  // The SEND waits for a receive, except over TCP. There it is posted after the drain.
  const std::string send = "{send: {qp: ab, id: 2}},";
  const std::string drain = "{drain: ab},";
  BOOST_TEST(result_of({.a = "{recv: {qp: ab, id: 1}}," + (runs_over_tcp() ? drain + send : send + drain) +
                             "{poll: {cq: ab.recv, as: x}}, {poll: {cq: ab.send, as: y}}",
                        .observe = {"a.x.status", "a.x.id", "a.y.status", "a.y.id"}}) ==
             values(Status::wr_flush_err, 1, Status::wr_flush_err, 2));
}

BOOST_AUTO_TEST_CASE(a_key_can_travel_as_a_value) {
  BOOST_TEST(result_of({.a = "{await: u64(word) != 0}," + raise_flag("inbox + 64", ", rkey: u64(word)"),
                        .b = "{deregister: inbox}, {register: {at: inbox + 64, size: 8, as: key}}, {store: "
                             "{at: word, value: key}},"
                             "{write: {qp: ab, local: word, remote: word}}",
                        .observe = {"u64(b.inbox + 64)"}}) == values(1));
}

BOOST_AUTO_TEST_CASE(peers_know_a_new_key_once_register_returns) {
  BOOST_TEST(result_of({.a = "{await: u64(word) != 0}," + raise_flag("inbox"),
                        .b = "{deregister: inbox}, {register: inbox}, {write: {qp: ab, local: data, size: 8, "
                             "remote: word}}",
                        .observe = {"u64(b.inbox)"}}) == values(1));
}

BOOST_AUTO_TEST_CASE(the_same_request_takes_the_keys_of_each_new_registration) {
  const std::string write = "{write: {qp: ab, local: data, size: 8, remote: inbox}}, {poll: ab.send}";
  BOOST_TEST(result_of({.a = write + ", {deregister: data}, {register: data}," + write,
                        .observe = {"u8(b.inbox)"}}) == values(1));
  BOOST_TEST(result_of({.a = write + ", {barrier: all}, {barrier: all}," + write,
                        .b = "{barrier: all}, {deregister: inbox}, {register: inbox}, {barrier: all}",
                        .observe = {"u8(b.inbox)"}}) == values(1));
}

BOOST_AUTO_TEST_CASE(a_registration_keeps_the_old_pages_after_a_remap) {
  BOOST_TEST(result_of({.a = "{remap: data}, {write: {qp: ab, local: data, remote: inbox, size: 8}}",
                        .observe = {"u8(a.data)", "u8(b.inbox)"}}) == values(0, 1));
}

BOOST_AUTO_TEST_CASE(the_pinned_limit_counts_whole_pages) {
  const std::string twice =
      "{register: {at: data + 4090, size: 8, as: k, ok: fits}}, {register: {at: word, size: 8, as: j";
  BOOST_TEST(
      result_of(
          {.node = "pinned_limit: 28KiB",
           .a = twice +
                ", ok: over}}, {deregister: {key: k}}, {register: {at: word, size: 8, as: j, ok: later}}",
           .observe = {"a.fits", "a.over", "a.later"}}) == values(1, 0, 1));
  BOOST_TEST(result_of({.node = "pinned_limit: 28KiB", .a = twice + "}}"}) == "resource-exhausted");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(threads)

BOOST_AUTO_TEST_CASE(the_cpu_loads_stores_and_copies_across_lines) {
  BOOST_TEST(result_of({.a = "{store: {at: inbox + 61, value: 0x0807060504030201}}, {fill: {at: inbox + 101, "
                             "size: 203, byte: 7}},"
                             "{copy: {to: data + 1, from: inbox + 61, size: 243}},"
                             "{set: {across: u64(inbox + 61), same: 'filled(data + 41, 203, 7)', more: "
                             "'filled(data + 41, 204, 7)'}}",
                        .observe = {"a.across", "u32(a.data)", "a.same", "a.more"}}) ==
             values(0x0807060504030201, 0x03020101, 1, 0));
  BOOST_TEST(result_of({.a = "{set: {n: 4}}, {store: {at: word + n, value: 1}}"}) == "out-of-bounds");
}

BOOST_AUTO_TEST_CASE(threads_share_a_queue_pair_under_a_lock) {
  const std::string steps =
      "{repeat: 20, do: [{lock: word}, {store: {at: data, value: u64(data) + 1}},"
      "{fetch_add: {qp: ab, local: inbox, remote: word, add: 1}}, {poll: ab.send}, {unlock: word},"
      "{cpu_fetch_add: {at: inbox + 64, add: 2}}]}";
  BOOST_TEST(result_of({.a = steps,
                        .threads = "c: {node: a, steps: [" + steps + "]}",
                        .observe = {"u8(a.data)", "u64(b.word)", "u64(a.inbox + 64)"}}) ==
             with({Feature::atomics}, values(41, 40, 80)));
}

BOOST_AUTO_TEST_CASE(each_signal_is_taken_once) {
  BOOST_TEST(result_of({.a = "{signal: s}, {signal: s}, {wait_signal: s}",
                        .b = "{wait_signal: s}",
                        .observe = {"1"}}) == values(1));
  BOOST_TEST(result_of({.a = "{signal: s}, {wait_signal: s}",
                        .b = "{wait_signal: s}",
                        .time_limit = Nanoseconds(3e8)}) == "hangs");
}

BOOST_AUTO_TEST_CASE(a_hang_says_where_each_thread_stands) {
  const RunResult result =
      run({.a = "{await: u64(word) == 1}", .b = "{poll: ab.recv}", .time_limit = Nanoseconds(3e8)});
  BOOST_TEST(result.runs == 0U);
  BOOST_TEST_REQUIRE(result.waiting.size() == 2U);
  BOOST_TEST((result.waiting[0].site != result.waiting[1].site));
}

BOOST_AUTO_TEST_CASE(an_assertion_stops_the_other_threads) {
  BOOST_TEST(result_of({.a = "{await: u64(word) == 1}", .b = "{assert: u8(data) == 1}"}) == "assertion");
}

BOOST_AUTO_TEST_CASE(measures_count_passes_bytes_and_time) {
  const RunResult result = run({.b = "{repeat: 5, do: [{measure: m, warmup: 1, do: [{write: {qp: ab, local: "
                                     "data, remote: inbox, size: 100}},"
                                     "{poll: ab.send}, {compute: 1ms}]}]}"});
  BOOST_TEST(result.requests == 5U);
  BOOST_TEST_REQUIRE(result.measures.size() == 1U);
  const Measure& measure = result.measures.front();
  BOOST_TEST(measure.passes == 4 * result.runs);
  BOOST_TEST(measure.bytes == 400 * result.runs);
  BOOST_TEST(measure.latency_min.count() >= 1e6);
  BOOST_TEST(measure.time.count() >= 1e6 * static_cast<double>(measure.passes));
  BOOST_TEST(result.time.count() >= 5e6);
}

BOOST_AUTO_TEST_SUITE_END()
