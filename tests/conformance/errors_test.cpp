// Full queues and failed requests. With the profile soft-roce, these hold that profile to the real device.
#include "conformance/backend.hpp"

using namespace verbcheck;
using namespace verbcheck::tests;

namespace {

const std::string poll_send = "{poll: {cq: ab.send, as: wc}}";

// Where a flag ends one byte beyond `word`.
std::string beyond_word() { return device().features.has(Feature::inline_writes) ? "word + 1" : "word + 8"; }

}  // namespace

BOOST_AUTO_TEST_SUITE(slots)

BOOST_AUTO_TEST_CASE(unsignaled_requests_keep_their_slots_unless_the_device_frees_them) {
  // More than any rounding of the depth makes room for. A full queue gets time to drain before it is
  // believed.
  const std::string post = "{write: {qp: ab, value: 1, remote: word, signaled: false, ok: taken}}";
  BOOST_TEST(result_of({.connection = "send_depth: 3",
                        .a = "{repeat: 40, do: [" + post + ", {if: not taken, then: [{compute: 100ms}," +
                             post + "]}, {if: not taken, then: [break]}, {set: {n: n + 1}}]}",
                        .observe = {"a.n"}}) ==
             with({Feature::unsignaled}, values(habits().frees_slots_unpolled ? 40 : 3)));
}

BOOST_AUTO_TEST_CASE(one_poll_frees_the_unsignaled_slots_before_it) {
  BOOST_TEST(result_of({.connection = "send_depth: 2",
                        .a = "{repeat: 9, do: [{write: {qp: ab, value: 1, remote: word, signaled: false}}," +
                             raise_flag() + ", {poll: ab.send}]}",
                        .observe = {"u64(b.word)"}}) == with({Feature::unsignaled}, values(1)));
}

// Nothing completes, since the peer has no receive, so even a device that frees slots early fills up.
BOOST_AUTO_TEST_CASE(a_full_queue_is_a_violation) {
  const std::string post = waits_for_receives() ? "{send: {qp: ab}}" : raise_flag();
  BOOST_TEST(result_of({.connection = "send_depth: 2", .a = "{repeat: 40, do: [" + post + "]}"}) ==
             "send-queue-full");
  BOOST_TEST(result_of({.connection = "recv_depth: 2", .a = "{repeat: 40, do: [{recv: {qp: ab}}]}"}) ==
             "recv-queue-full");
}

BOOST_AUTO_TEST_CASE(a_chain_is_taken_as_far_as_it_fits) {
  BOOST_TEST(result_of({.connection = "send_depth: 2",
                        .a = "{chain: ab, accepted: n, do: [{repeat: 40, as: i, do: [{write: {value: 1, "
                             "remote: inbox + 8 * i,"
                             "signaled: false}}]}]}",
                        .observe = {"u64(b.inbox + 8 * a.n - 8) > u64(b.inbox + 8 * a.n)",
                                    habits().frees_slots_unpolled ? "a.n >= 2 and a.n < 40" : "a.n == 2"}}) ==
             with({Feature::unsignaled}, values(1, 1)));
}

BOOST_AUTO_TEST_CASE(a_cq_overruns_beyond_its_depth) {
  const Case exact{.node = "cqs: {main: {depth: 2}}",
                   .connection = "send_cq: main",
                   .a = raise_flag() + "," + raise_flag(),
                   .observe = {"1"}};
  Case over = exact;
  over.a += "," + raise_flag();
  BOOST_TEST(result_of(exact) == values(1));
  BOOST_TEST(result_of(over) == "cq-overrun");
}

BOOST_AUTO_TEST_CASE(entries_of_a_destroyed_queue_pair) {
  BOOST_TEST(result_of({.node = "cqs: {main: {depth: 4}}",
                        .connection = "send_cq: main",
                        .a = "{arm: main}," + raise_flag() +
                             ", {wait_event: main}, {destroy: ab}, {try_poll: {cq: main, as: wc}}",
                        .observe = {"a.wc.found"}}) == values(habits().keeps_entries_of_dead_qps));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(refusals)

BOOST_AUTO_TEST_CASE(too_much_inline_data) {
  BOOST_TEST(result_of({.a = "{write: {qp: ab, local: data, remote: inbox, size: 33, inline: true}}"}) ==
             with({Feature::inline_writes}, "invalid-request"));
  BOOST_TEST(result_of({.a = "{send: {qp: ab, local: data, size: 33, inline: true}}"}) == "invalid-request");
}

BOOST_AUTO_TEST_CASE(too_many_gather_entries) {
  const auto gather = [](std::uint32_t count) {
    return result_of({.a = "{write: {qp: ab, remote: inbox, gather: {count: " + std::to_string(count) +
                           ", as: i, at: data + 64 * i, size: 1}}}",
                      .observe = {"u8(b.inbox + " + std::to_string(count - 1) + ")"}});
  };
  const std::uint32_t most = std::min(device().limits.max_gather, device().limits.max_rdma_gather);
  BOOST_TEST(gather(most) == values(1));
  BOOST_TEST(gather(most + 1) == "invalid-request");
}

BOOST_AUTO_TEST_CASE(a_send_before_the_connection) {
  BOOST_TEST(result_of({.connection = "state: created", .a = raise_flag()}) == "invalid-request");
}

BOOST_AUTO_TEST_CASE(an_unaligned_atomic) {
  BOOST_TEST(result_of({.a = "{fetch_add: {qp: ab, local: word, remote: inbox + 4, add: 1}}," + poll_send,
                        .observe = {"a.wc.status"},
                        .allows_errors = true}) ==
             with({Feature::atomics},
                  habits().refuses_unaligned_atomics ? "invalid-request" : values(Status::rem_inv_req_err)));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(failures)

// Over TCP the sender's own completion may come before the refusal, so only the violation is certain.
BOOST_AUTO_TEST_CASE(no_receive) {
  BOOST_TEST(result_of({.connection = "rnr_retry: 0", .a = "{send: {qp: ab}}"}) == "completion-error");
  if (runs_over_tcp()) return;
  BOOST_TEST(result_of({.connection = "rnr_retry: 0",
                        .a = "{send: {qp: ab}}," + poll_send,
                        .observe = {"a.wc.status"},
                        .allows_errors = true}) == values(habits().no_receive));
  BOOST_TEST(result_of({.a = "{send: {qp: ab}}, {signal: sent}," + poll_send,
                        .b = "{wait_signal: sent}, {compute: 20ms}, {recv: {qp: ab}}",
                        .observe = {"a.wc.status"}}) ==
             (waits_for_receives() ? values(Status::success) : "completion-error"));
}

BOOST_AUTO_TEST_CASE(a_receive_that_is_too_small) {
  BOOST_TEST(result_of({.a = "{wait_signal: go}, {send: {qp: ab, local: data, size: 9}}," + poll_send,
                        .b = "{recv: {qp: ab, local: word}}, {signal: go}, {poll: {cq: ab.recv, as: wc}}",
                        .observe = {runs_over_tcp() ? "0" : "a.wc.status", "b.wc.status"},
                        .allows_errors = true}) ==
             values(runs_over_tcp() ? Status::success : habits().short_receive_at_sender,
                    habits().short_receive_at_receiver));
}

BOOST_AUTO_TEST_CASE(a_bad_remote_key_bound_or_right_fails_both_ends_unless_they_survive_it) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"{deregister: word},", "word"},
      {"", beyond_word()},
      {"{register: {at: word, size: 8, rights: [local-write, remote-read], publish: true}},", "word"}};
  for (const auto& [preparation, target] : mistakes) {
    BOOST_TEST_INFO(preparation + target);
    // Over TCP a WRITE is complete before it is refused. A READ behind it then shows the failure.
    const std::string behind =
        runs_over_tcp() ? "{read: {qp: ab, local: inbox, remote: data, size: 8}}," : "";
    if (habits().survives_remote_errors) {
      BOOST_TEST(
          result_of({.a = "{wait_signal: go}," + raise_flag(target) + "," + poll_send + ", {send: {qp: ab}}",
                     .b = preparation + "{recv: {qp: ab}}, {signal: go}, {poll: {cq: ab.recv, as: wc}}",
                     .observe = {"a.wc.status", "b.wc.status", "u64(b.word)"},
                     .allows_errors = true}) == values(Status::rem_access_err, Status::success, 0));
      continue;
    }
    const std::string event = habits().reports_remote_errors ? "wait_async" : "try_async";
    BOOST_TEST(
        result_of(
            {.a = "{wait_signal: go}, {write: {qp: ab, value: 1, signaled: false, remote: " + target + "}}," +
                  behind + poll_send,
             .b = preparation + "{recv: {qp: ab}}, {signal: go}, {poll: {cq: ab.recv, as: wc}}, {" + event +
                  ": {as: event}}, {set: {told: event.found and event.kind == qp_access_err}}",
             .observe = {runs_over_tcp() ? "a.wc.ok" : "a.wc.status", "b.wc.status", "b.told", "u64(b.word)"},
             .allows_errors = true}) == values(runs_over_tcp() ? 0 : index_of(Status::rem_access_err),
                                               Status::wr_flush_err, habits().reports_remote_errors, 0));
  }
}

BOOST_AUTO_TEST_CASE(a_bad_local_key_fails_and_all_behind_it_flush) {
  BOOST_TEST(
      result_of(
          {.a = "{deregister: data}, {recv: {qp: ab, id: 4}},"
                "{chain: ab, do: [{write: {local: data, remote: inbox, size: 64, id: 1}},"
                "{write: {value: 1, remote: word, signaled: false, id: 2}}, {write: {value: 1, remote: word, "
                "id: 3}}]},"
                "{poll: {cq: ab.send, as: x}}, {poll: {cq: ab.send, as: y}}, {poll: {cq: ab.send, as: z}},"
                "{poll: {cq: ab.recv, as: r}}," +
                raise_flag() + "," + poll_send,
           .observe = {"a.x.status", "a.y.status", "a.y.id", "a.z.status", "a.r.status", "a.wc.status",
                       "u64(b.word)"},
           .allows_errors = true}) ==
      with({Feature::unsignaled},
           values(habits().bad_local_key, Status::wr_flush_err, 2, Status::wr_flush_err, Status::wr_flush_err,
                  Status::wr_flush_err, 0)));
}

BOOST_AUTO_TEST_CASE(a_bad_local_key_fails_the_queue_pair) {
  BOOST_TEST(result_of({.a = "{deregister: inbox}, {recv: {qp: ab}}, {write: {qp: ab, local: inbox, remote: "
                             "inbox, size: 64}},"
                             "{poll: {cq: ab.send, as: x}}, {poll: {cq: ab.recv, as: r}}," +
                             raise_flag() + "," + poll_send,
                        .observe = {"a.x.status", "a.r.status", "a.wc.status", "u64(b.word)"},
                        .allows_errors = true}) ==
             values(habits().bad_local_key, Status::wr_flush_err, Status::wr_flush_err, 0));
}

BOOST_AUTO_TEST_CASE(a_datagram_that_is_too_long) {
  const std::string send = "{send: {qp: ab, gather: [{at: data, size: 8KiB}, {at: inbox, size: 8KiB}]}}";
  BOOST_TEST(result_of({.connection = "service: ud", .a = send}) == with({Feature::ud}, "completion-error"));
}

BOOST_AUTO_TEST_CASE(a_dead_peer_uses_up_the_retries) {
  if (runs_over_tcp()) {
    BOOST_TEST(
        result_of({.a = "{wait_signal: gone}, {read: {qp: ab, local: word, remote: word}}," + poll_send,
                   .b = "{destroy: ab}, {signal: gone}"}) == "completion-error");
    return;
  }
  const auto with_retries = [](const std::string& retries, Nanoseconds limit) {
    return result_of({.connection = "ack_timeout: 4ms, retry_count: " + retries,
                      .a = "{wait_signal: gone}," + raise_flag() + "," + poll_send,
                      .b = "{destroy: ab}, {signal: gone}",
                      .observe = {"a.wc.status"},
                      .allows_errors = true,
                      .time_limit = limit});
  };
  const std::string failed = values(habits().no_answer);
  BOOST_TEST(with_retries("6", Nanoseconds(30e9)) == failed);
  const bool for_ever = habits().retries_for_ever;
  BOOST_TEST(with_retries("7", Nanoseconds(for_ever ? 1e9 : 30e9)) == (for_ever ? "hangs" : failed));
}

BOOST_AUTO_TEST_CASE(draining_a_queue_pair_on_an_srq_raises_the_last_wqe_event) {
  const bool is_raised = habits().reports_last_wqe;
  const std::string take =
      is_raised ? "{wait_async: {as: event}}" : "{compute: 50ms}, {try_async: {as: event}}";
  BOOST_TEST(result_of({.node = "srqs: {pool: {depth: 1}}",
                        .connection = "srq: pool",
                        .a = "{drain: ab}," + take +
                             ", {set: {told: event.found and event.kind == last_wqe_reached}}",
                        .observe = {"a.told"},
                        .allows_errors = true}) == with({Feature::srq}, values(is_raised)));
}

BOOST_AUTO_TEST_CASE(a_failure_that_nobody_polls_for_is_noticed) {
  const std::string stray = raise_flag(beyond_word(), quietly());
  BOOST_TEST(result_of({.a = stray}) == "completion-error");
  BOOST_TEST(result_of({.a = stray, .b = "{await: u64(word) != 0}"}) == "completion-error");
  BOOST_TEST(result_of({.a = stray + ", {await: u64(word) != 0}"}) == "completion-error");
}

BOOST_AUTO_TEST_CASE(the_cause_is_blamed_and_not_the_flush) {
  const RunResult result = run({.a = "{wait_signal: go}," + raise_flag(beyond_word()),
                                .b = "{recv: {qp: ab}}, {signal: go}, {poll: ab.recv}"});
  BOOST_TEST_REQUIRE(result.violation.has_value());
  const char* cause = runs_over_tcp() ? "access_err" : "rem_access_err";
  BOOST_TEST(std::string(result.violation->what()).find(cause) != std::string::npos,
             result.violation->what());
}

BOOST_AUTO_TEST_CASE(a_peer_that_leaves_after_all_has_landed_is_no_failure) {
  BOOST_TEST(result_of({.connection = "ack_timeout: 16ms",
                        .a = raise_flag("word", quietly()),
                        .b = "{await: u64(word) == 1}, {compute: 5ms}, {destroy: ab}",
                        .observe = {"u64(b.word)"}}) == values(1));
}

BOOST_AUTO_TEST_SUITE_END()
