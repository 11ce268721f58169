// What the shipped profiles of devices refuse, each beside its nearest twin that they take; and the rules of
// small SENDs and memory windows that no litmus scenario shows.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "support/loaded.hpp"
#include "transport/support.hpp"

namespace verbcheck::test {
namespace {

constexpr std::string_view receives_first = "{recv: {qp: q, local: room}}, {signal: ready}";

// The first thread starts once the second has given `ready`.
std::string verdict_on(const std::string& profile, std::string_view on_a,
                       std::string_view on_b = receives_first, std::string_view connection = "") {
  const Loaded loaded(fmt::format(R"(version: 1
nodes:
  a: {{buffers: {{ones: {{size: 16KiB, fill: 1}}, private: {{size: 8, rights: [local-write]}}, key_box: 8}}}}
  b: {{buffers: {{room: 16KiB, flag: 8, fixed: {{size: 8, rights: [remote-read, bind]}}}}}}
connections:
  q: {{between: [a, b], {}}}
threads:
  first: {{node: a, steps: [{{wait_signal: ready}}, {}]}}
  second: {{node: b, steps: [{}]}}
)",
                                  connection, on_a, on_b),
                      profile);
  return unsupported(loaded.program().layout(), loaded.device).empty()
             ? verdict_of(loaded.search_all({.shrink = false}))
             : "refused";
}

void check_differs(const std::string& profile, const std::string& kind, std::string_view wrong,
                   std::string_view right) {
  BOOST_TEST(verdict_on(profile, wrong) == kind, wrong);
  BOOST_TEST(verdict_on("rc", wrong) == "pass", wrong);
  BOOST_TEST(verdict_on(profile, right) == "pass", right);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(devices)

BOOST_AUTO_TEST_CASE(efa) {
  const std::string two_entries = "gather: [{at: ones, size: 8}, {at: ones + 8, size: 8}]";
  const std::string gathered_send = "{send: {qp: q, " + two_entries + "}}";
  check_differs("efa", "invalid-request", "{write: {qp: q, remote: room, " + two_entries + "}}",
                gathered_send);
  check_differs("efa", "invalid-request", "{read: {qp: q, remote: room, " + two_entries + "}}",
                gathered_send);
  check_differs("efa", "invalid-request", "{write: {qp: q, value: 1, remote: flag}}",
                "{send: {qp: q, value: 1}}");
  check_differs("efa", "invalid-request", "{send: {qp: q, solicited: true}}", "{send: {qp: q}}");
  check_differs("efa", "invalid-request", "{arm: {cq: q.send, solicited: true}}", "{arm: q.send}");
  check_differs("efa", "completion-error", "{send: {qp: q, local: ones, size: 8929}}",
                "{send: {qp: q, local: ones, size: 8}}");
  check_differs("efa", "refused", "{allocate_window: {as: w}}",
                "{write: {qp: q, local: ones, size: 8, remote: flag}}");
  BOOST_TEST(verdict_on("efa", "{send: {qp: q}}", "{signal: ready}, {recv: {qp: q}}") == "completion-error");

  const std::string tells =
      "{write: {qp: q, local: ones, size: 8, remote: flag}}, {poll: q.send}, {signal: done}";
  const std::string looks = "{signal: ready}, {wait_signal: done}, {assert: u8(flag) == 1}";
  BOOST_TEST(verdict_on("efa", tells, looks) == "assertion");
  BOOST_TEST(verdict_on("srd", tells, looks) == "pass");
}

BOOST_AUTO_TEST_CASE(connectx) {
  const auto with = [](std::string_view connection) {
    return verdict_on("connectx-7", "cpu_fence", receives_first, connection);
  };
  BOOST_TEST(with("send_depth: 8192, max_inline: 60, max_gather: 4") == "pass");
  BOOST_TEST(with("send_depth: 2048, max_inline: 828") == "pass");
  for (const char* connection : {"send_depth: 8193", "max_inline: 829", "send_depth: 8192, max_inline: 61",
                                 "send_depth: 8192, max_gather: 5", "send_depth: 2049, max_inline: 828"})
    BOOST_TEST(with(connection) == "refused", connection);
}

BOOST_AUTO_TEST_CASE(intel_e810) {
  check_differs("intel-e810", "invalid-request", "{reset: q}, {connect: q}",
                "{reset: q}, {destroy: q}, {create: q}, {connect: q}");
  check_differs("intel-e810-iwarp", "invalid-request", "{send: {qp: q, imm: 1}}", "{write: {qp: q, imm: 1}}");
  check_differs("intel-e810-iwarp", "completion-error", "{read: {qp: q, local: private, remote: flag}}",
                "{read: {qp: q, local: key_box, remote: flag}}");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_CASE(a_small_send_follows_its_completion_entry) {
  const auto after_arrival = [](std::string_view steps, std::string_view connection = "") {
    return verdict_on("rc", "{send: {qp: q, value: 7}}",
                      fmt::format("{{arm: q.recv}}, {}, {{wait_event: q.recv}}, {}", receives_first, steps),
                      connection);
  };
  BOOST_TEST(after_arrival("{assert: u64(room) == 7}") == "assertion");
  BOOST_TEST(after_arrival("{assert: u64(room) == 0}") == "assertion");
  BOOST_TEST(after_arrival("{assert: u64(room) == u64(room)}") == "assertion");
  BOOST_TEST(after_arrival("{deregister: room}, {poll: q.recv}, {assert: u64(room) == 7}") == "pass");
  BOOST_TEST(after_arrival("{deregister: room}, {assert: u64(room) == u64(room)}") == "pass");
  BOOST_TEST(after_arrival("{destroy: q}, {assert: u64(room) == 7}") == "assertion");
  BOOST_TEST(after_arrival("{destroy: q}, {assert: u64(room) == u64(room)}") == "pass");
  BOOST_TEST(after_arrival("{drain: q}, {poll: q.recv}, {assert: u64(room) == 7}") == "pass");
  const std::string datagram =
      "{arm: q.recv}, {recv: {qp: q, local: room}}, {signal: ready}, {try_poll: {cq: q.recv, as: wc}}, "
      "{assert: not wc.found or u64(room + 40) == 7}";
  BOOST_TEST(verdict_on("rc", "{send: {qp: q, value: 7}}", datagram, "service: ud") == "pass");
}

BOOST_AUTO_TEST_CASE(a_datagram_needs_room_for_its_header) {
  const auto into = [](int size) {
    return verdict_on("rc", "{send: {qp: q, value: 7}}",
                      fmt::format("{{recv: {{qp: q, local: room, size: {}}}}}, {{signal: ready}}", size),
                      "service: ud");
  };
  BOOST_TEST(into(48) == "pass");
  BOOST_TEST(into(47) == "completion-error");
}

BOOST_AUTO_TEST_CASE(a_window_gives_only_what_it_was_bound_with) {
  const auto through = [](int type, std::string_view binding, std::string_view use,
                          std::string_view then = "cpu_fence") {
    return verdict_on("rc", fmt::format("{{await: u64(key_box)}}, {{{}, qp: q, rkey: u64(key_box)}}}}", use),
                      fmt::format("{{allocate_window: {{type: {}, as: w}}}}, {{bind: {{qp: q, window: w, {}, "
                                  "as: key}}}}, {{poll: q.send}}, {},"
                                  "{{write: {{qp: q, value: key, remote: key_box}}}}, {{signal: ready}}",
                                  type, binding, then));
  };
  const std::string part = "local: room + 8, size: 8, rights: [remote-write]";
  const std::string inside = "write: {value: 1, remote: room + 8";
  for (const int type : {1, 2}) {
    BOOST_TEST(through(type, part, inside) == "pass");
    BOOST_TEST(through(type, part, "write: {value: 1, remote: room + 9") == "completion-error");
    BOOST_TEST(through(type, part, "read: {local: private, remote: room + 8") == "completion-error");
    BOOST_TEST(through(type, part, inside, "{free_window: w}, {deregister: room}") == "completion-error");
    BOOST_TEST(through(type, part, inside, "{deregister: room}") == "invalid-request");
    BOOST_TEST(
        through(type, part, inside, "{write: {qp: q, local: room + 8, size: 8, lkey: key, remote: ones}}") ==
        "completion-error");
    BOOST_TEST(through(type, "local: fixed, rights: [remote-read]", "read: {local: private, remote: fixed") ==
               "pass");
    BOOST_TEST(through(type, "local: fixed", "read: {local: private, remote: fixed") == "completion-error");
  }
  const std::string again = "{bind: {qp: q, window: w, local: room, as: key}}";
  BOOST_TEST(through(1, part, inside, again) == "pass");
  BOOST_TEST(through(1, part, inside, "{bind: {qp: q, window: w}}") == "completion-error");
  BOOST_TEST(through(2, part, inside, again) == "completion-error");
  BOOST_TEST(through(2, part, inside, "{invalidate: {qp: q, key: key}}, " + again) == "pass");
  BOOST_TEST(through(1, part, inside, "{invalidate: {qp: q, key: key}}, " + again) == "completion-error");
}

}  // namespace verbcheck::test
