// Any amount of time can pass between two readings, and yet a search ends.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "model/check/story.hpp"
#include "support/loaded.hpp"

namespace verbcheck::test {
namespace {

// Also holds the reduction to the full search, and a counterexample to its replay.
std::string timed_verdict(std::string_view first, std::string_view second = "{store: {at: stop, value: 1}}") {
  const Loaded loaded(fmt::format(R"(version: 1
nodes: {{a: {{buffers: {{stop: 8, word: 8}}}}}}
threads:
  first: {{node: a, steps: [{}]}}
  second: {{node: a, steps: [{}]}}
)",
                                  first, second),
                      "rc");
  const model::SearchResult result = loaded.search_all({.state_limit = 5000});
  BOOST_TEST(result.exhaustive, first);
  BOOST_TEST(reduction_difference(loaded, 50000).value_or("too large") == "", first);
  for (const model::Counterexample& found : result.findings.counterexamples)
    BOOST_TEST(model::ends_in_violation(loaded.program(), loaded.device, found.schedule), first);
  return verdict_of(result);
}

std::string after_two_readings(std::string_view steps) {
  return timed_verdict(fmt::format("{{clock: t0}}, {{clock: t1}}, {}", steps));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(the_clock)

BOOST_AUTO_TEST_CASE(any_interval_can_be_read) {
  for (const char* condition : {"t1 == t0", "t1 - t0 > 3600s * 24", "t1 - t0 == 123ns",
                                "1us < t1 - t0 < 1002ns", "t1 > t0 + 5us and t1 < t0 + 6us",
                                "(t1 - t0) / 1us == 17", "t0 > 1ms and t1 - t0 < 1us", "t0 - t1 == -7ns"}) {
    BOOST_TEST(after_two_readings(fmt::format("{{assert: not ({})}}", condition)) == "assertion", condition);
  }
  BOOST_TEST(after_two_readings("{await: u64(stop)}, {assert: t1 - t0 != 2ms}") == "assertion");
  BOOST_TEST(after_two_readings("{assert: t1 - t0 < u64(stop) * 1s + 1s}") == "assertion");
}

BOOST_AUTO_TEST_CASE(it_never_goes_back_even_between_threads) {
  BOOST_TEST(after_two_readings("{assert: t1 >= t0}") == "pass");
  BOOST_TEST(timed_verdict("{clock: t}, {store: {at: word, value: t}}, {signal: s}",
                           "{wait_signal: s}, {clock: t}, {assert: t >= u64(word)}") == "pass");
}

BOOST_AUTO_TEST_CASE(a_wait_for_a_deadline_ends) {
  const std::string wait = "{clock: start}, {clock: now}, {while: now - start < 1s, do: [{clock: now}]}";
  BOOST_TEST(timed_verdict(wait) == "pass");
  BOOST_TEST(timed_verdict("{repeat: 20, do: [" + wait + "]}", wait) == "pass");
  BOOST_TEST(timed_verdict("{while: t < 1s, do: [{clock: t}]}") == "pass");
  BOOST_TEST(timed_verdict("{repeat: 4, do: [{clock: t}, {store: {at: word, value: t + 1s}}, {while: t < "
                           "u64(word), do: [{clock: t}]}]}") == "pass");
}

BOOST_AUTO_TEST_CASE(every_timeout_of_a_back_off_can_fire) {
  BOOST_TEST(timed_verdict(R"({set: {timeout: 1us}}, {clock: sent},
      {while: u64(stop) == 0, do: [{clock: now}, {if: now - sent > timeout, then: [
         {set: {sent: now, timeout: 2 * timeout, tries: tries + 1}}, {assert: tries < 9}]}]})") ==
             "assertion");
}

BOOST_AUTO_TEST_CASE(endless_timers_have_few_states) {
  const std::string beat = R"({while: u64(stop) == 0, do: [{clock: now},
      {if: now - last > 1us, then: [{set: {last: now}}, {cpu_swap: {at: word, value: 1}}]}]})";
  const std::string watch =
      "{clock: t0}, {while: t1 < t0 + 3us, do: [{clock: t1}]}, {store: {at: stop, value: 1}}";
  BOOST_TEST(timed_verdict(beat) == "pass");
  BOOST_TEST(timed_verdict(beat, watch) == "pass");
  BOOST_TEST(timed_verdict(beat, "cpu_fence") == "deadlock");
  BOOST_TEST(
      timed_verdict("{while: u64(stop) == 0, do: [{clock: now}, {cpu_swap: {at: word, value: now}}]}") ==
      "pass");
  BOOST_TEST(timed_verdict("{clock: due}, {while: u64(stop) == 0, do: [{clock: now}, {if: now >= due, then: "
                           "[{set: {due: due + 1us}}]}]}") == "pass");
}

// The grantor takes the lease back after 10 us. That is safe only if the holder's timer started first.
BOOST_AUTO_TEST_CASE(a_lease_counts_from_the_request) {
  const std::string use = "{set: {seen: u64(word)}}, {clock: now}, {assert: seen == 0 or now - start >= 5us}";
  const std::string revoke = "{while: now < start + 10us, do: [{clock: now}]}, {store: {at: word, value: 1}}";
  BOOST_TEST(timed_verdict("{clock: start}, {signal: ask}, " + use,
                           "{wait_signal: ask}, {clock: start}, " + revoke) == "pass");
  BOOST_TEST(timed_verdict("{wait_signal: grant}, {clock: start}, " + use,
                           "{clock: start}, {signal: grant}, " + revoke) == "assertion");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::test
