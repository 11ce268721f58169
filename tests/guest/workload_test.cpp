// What only the verbs backend has: threads as ordinary code, and a hot path that does not allocate.
#include <boost/test/unit_test.hpp>

#include <atomic>

#include "harness/scenario.hpp"
#include "real/runner.hpp"
#include "support/allocations.hpp"

using namespace verbcheck;

namespace {

constexpr ThreadId sender{0};
constexpr BufferId word_of_b{1};

harness::Scenario stream(int messages) {
  const std::vector<files::TextFile> sources{{"stream.yaml", R"(
version: 1
params: {messages: 1}
nodes: {a: {buffers: {word: 8}}, b: {buffers: {word: 8}}}
connections: {ab: {between: [a, b]}}
threads:
  a: {node: a, steps: [{repeat: messages, do: [{write: {qp: ab, local: word, remote: word}}, {poll: ab.send}]}]}
  b: {node: b, steps: [cpu_fence]}
)"}};
  return harness::load_scenario(sources, {harness::parse_setting("messages=" + std::to_string(messages))});
}

void spin_until_set(Transport& transport, Site site) {
  while (transport.perform(op::Load{{word_of_b}}, site).value == 0) {
  }
}

std::uint64_t allocations_for(int messages) {
  const harness::Scenario scenario = stream(messages);
  std::uint64_t count = 0;
  const auto body = [&](ThreadId thread, Transport& transport) {
    const std::uint64_t before = tests::allocations_of_this_thread;
    ThreadState state = scenario.program->drive(thread, transport);
    if (thread == sender) count = tests::allocations_of_this_thread - before;
    return state;
  };
  BOOST_TEST(real::run({scenario.program->layout(), body}, {}).requests ==
             static_cast<std::uint64_t>(messages));
  return count;
}

}  // namespace

BOOST_AUTO_TEST_CASE(threads_can_be_ordinary_code) {
  const auto body = [](ThreadId thread, Transport& transport) {
    if (thread != sender) {
      spin_until_set(transport, Site::none);
    } else {
      transport.perform(op::PostSend{.request = {.value = 42, .value_size = 8, .remote = {word_of_b}}},
                        Site::none);
    }
    return ThreadState{.values = {static_cast<std::int64_t>(thread) + 5}};
  };
  const auto finish = [](std::span<const ThreadState> threads, FinalMemory& memory) {
    return Outcome{threads[1].values[0], static_cast<std::int64_t>(memory.load({word_of_b}, word_size))};
  };
  const RunResult result = real::run({stream(1).program->layout(), body, finish}, {.repeat = 3});
  BOOST_TEST(result.outcome_counts.at({6, 42}) == 3U);
}

BOOST_AUTO_TEST_CASE(an_exception_stops_the_other_threads_and_is_passed_on) {
  const auto body = [](ThreadId thread, Transport& transport) -> ThreadState {
    if (thread == sender) throw std::domain_error("the user's own");
    spin_until_set(transport, Site::none);
    return {};
  };
  BOOST_CHECK_THROW(real::run({stream(1).program->layout(), body}, {}), std::domain_error);
}

BOOST_AUTO_TEST_CASE(an_interrupt_says_where_threads_stand) {
  std::atomic<bool> spinning = false;
  const auto body = [&](ThreadId thread, Transport& transport) {
    if (thread == sender) return ThreadState{};
    spinning = true;
    spin_until_set(transport, Site{17});
    return ThreadState{};
  };
  const RunResult result =
      real::run({stream(1).program->layout(), body}, {.interrupted = [&] { return spinning.load(); }});
  BOOST_TEST(result.cut_off.has_value());
  BOOST_TEST_REQUIRE(!result.waiting.empty());
  BOOST_TEST(index_of(result.waiting.back().site) == 17U);
}

BOOST_AUTO_TEST_CASE(posting_and_polling_do_not_allocate) {
  BOOST_TEST(allocations_for(2000) == allocations_for(10));
}
