// Completions that race for one CQ are taken in one order only where no other order can make a difference.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "support/loaded.hpp"

namespace verbcheck::test {
namespace {

// Message m goes over lane m % lanes, with m + 1 in its bytes. `one` is for a case to pick a lane by.
struct Race {
  std::string handler;
  int lanes = 2;
  int messages = 2;
  int handled = messages;
  int depth = 8;
  std::string service = "rc";
  std::string repost = "{recv: {qp: wc.qp, id: wc.id, size: 8, local: in + 8 * wc.id}}";
  std::string sender_then = "{compute: 1ns}";

  Loaded load(int one) const {
    return {fmt::format(R"(version: 1
params: {{one: {}, lanes: {}}}
faults: {{budget: 0}}
nodes:
  a: {{buffers: {{answer: 16}}}}
  b: {{buffers: {{in: 8 * lanes + 8}}, cqs: {{main: {{depth: {}}}}}}}
connections: {{lane: {{count: lanes, between: [a, b], service: {}, b: {{recv_cq: main}}}}}}
threads:
  sender:
    node: a
    steps:
      - wait_signal: ready
      - {{repeat: {}, as: m, do: [{{send: {{qp: lane(m % lanes), value: m + 1, imm: m, signaled: false}}}}]}}
      - {}
  receiver:
    node: b
    steps:
      - {{repeat: lanes, as: r, do: [{{recv: {{qp: lane(r), id: r, size: 8, local: in + 8 * r}}}}]}}
      - signal: ready
      - set: {{seen: 0, count: 0}}
      - while: count < {}
        do: [{{poll: {{cq: main, as: wc}}}}, {}, {}, {{set: {{count: count + 1}}}}]
observe: {{seen: receiver.seen, first: u64(a.answer), second: u64(a.answer + 8)}}
)",
                        one, lanes, depth, service, messages, sender_then, handled, handler, repost),
            "rc"};
  }
};

void check_nothing_is_lost(const Race& race) {
  for (const int one : {0, 1})
    BOOST_TEST(reduction_difference(race.load(one), 100'000).value_or("too large") == "", race.handler);
}

const char* const adds_up = "{set: {seen: seen + u8(in + 8 * wc.id)}}";

}  // namespace

BOOST_AUTO_TEST_CASE(racing_completions_take_one_order_if_their_handlers_commute) {
  const auto states = [](const std::string& handler) {
    const model::SearchResult result =
        Race{.handler = handler, .lanes = 5, .messages = 5}.load(0).search_all();
    BOOST_TEST(verdict_of(result) == "pass");
    return result.covered.states;
  };
  BOOST_TEST(states(adds_up) < 12U);
  BOOST_TEST(states("{set: {seen: seen * 5 + wc.id}}") > 120U);
}

BOOST_AUTO_TEST_CASE(racing_completions_keep_every_order_that_the_thread_can_tell) {
  for (const char* handler : {
           "{set: {seen: seen * 2 + wc.id}}",
           "{if: wc.id == one, then: [{write: {qp: wc.qp, value: count + 1, remote: answer, signaled: "
           "false}}]}",
           "{assert: wc.id != one or count != 0}",
           "{if: wc.id == one and count == 0, then: [{set: {unused: 1}}]}",
       })
    check_nothing_is_lost({.handler = handler});
  // The thread ends before it has taken them all.
  check_nothing_is_lost({.handler = adds_up, .handled = 1});
}

BOOST_AUTO_TEST_CASE(racing_completions_keep_every_order_that_others_can_tell) {
  check_nothing_is_lost(
      {.handler = "{write: {qp: lane(one), value: wc.id + 1, remote: answer, signaled: false}}"});
  check_nothing_is_lost({.handler = "{if: wc.id == one, then: [{set: {seen: u8(in + 8 - 8 * one)}}]}"});
  check_nothing_is_lost({.handler = adds_up, .depth = 1});
  // The third message takes a receive that a handler posts, with an id that is not known beforehand.
  check_nothing_is_lost(
      {.handler = "{if: wc.imm == 1, then: [{set: {seen: count == 2}}]}",
       .messages = 3,
       .repost = "{repeat: 2, as: n, do: [{recv: {qp: wc.qp, id: 2 + n, size: 8, local: in + 16}}]}"});
  // On UC, the WRITE is delivered only after the entry of the SEND before it.
  check_nothing_is_lost(
      {.handler = "{if: wc.id != one, then: [{if: u8(in + 16) and count == 0, then: [{set: {seen: 1}}]}]}",
       .service = "uc",
       .sender_then = "{write: {qp: lane(one), value: 1, remote: in + 16, signaled: false}}"});
}

}  // namespace verbcheck::test
