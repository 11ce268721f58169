// Any amount of time can pass between two readings, and yet a search ends.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "model/check/story.hpp"
#include "support/loaded.hpp"

namespace verbcheck::test {
namespace {

constexpr std::string_view stopper = "{store: {at: stop, value: 1}}";

Loaded timed(std::string_view first, std::string_view second = stopper, std::string_view rest = "") {
  return Loaded(fmt::format(R"(version: 1
nodes: {{a: {{buffers: {{stop: 8, word: 8, pair: 16}}}}}}
threads:
  first: {{node: a, steps: [{}]}}
  second: {{node: a, steps: [{}]}}
{}
)",
                            first, second, rest),
                "rc");
}

// It also checks that the reduced search agrees with the full one, and that each counterexample replays.
std::string timed_verdict(std::string_view first, std::string_view second = stopper,
                          std::string_view rest = "") {
  const Loaded loaded = timed(first, second, rest);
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

// No comparison names the second reading, which must lie between 4 and 6 ms.
BOOST_AUTO_TEST_CASE(a_window_that_only_later_readings_define_is_found) {
  const std::string readings = "{clock: t0}, {clock: t1}, {clock: t2}, ";
  BOOST_TEST(
      timed_verdict(readings + "{assert: not (t2 - t1 < 1ms and 5ms < t2 - t0 < 6ms and t1 - t0 < 5ms)}") ==
      "assertion");
  BOOST_TEST(timed_verdict(readings + "{assert: not (t2 - t1 < 1ms and 5ms < t2 - t0 and t1 - t0 <= 4ms)}") ==
             "pass");
}

BOOST_AUTO_TEST_CASE(conditions_at_the_end_see_every_reading) {
  const auto with_final = [](const std::string& condition) {
    return timed_verdict("{clock: t0}, {clock: t1}, {store: {at: word, value: t1 - t0}}", "{clock: t}",
                         "final: [" + condition + "]");
  };
  BOOST_TEST(with_final("not (3us < first.t1 - first.t0 < 4us)") == "assertion");
  BOOST_TEST(with_final("u64(a.word) != 17ns") == "assertion");
  BOOST_TEST(with_final("second.t - first.t0 != 5ms or first.t1 - second.t != 7ms") == "assertion");
  BOOST_TEST(with_final("second.t <= first.t1 or second.t > first.t0") == "pass");
}

BOOST_AUTO_TEST_CASE(stored_times_are_compared_exactly) {
  const std::string writer =
      "{clock: t0}, {clock: t1}, {store: {at: pair, value: t0}}, {store: {at: pair + 8, value: t1}}, "
      "{signal: s}";
  const auto reading = [&](const std::string& condition) {
    return timed_verdict(writer, "{wait_signal: s}, {assert: " + condition + "}");
  };
  BOOST_TEST(reading("u64(pair) <= u64(pair + 8)") == "pass");
  BOOST_TEST(reading("u64(pair + 8) - u64(pair) != 333ns") == "assertion");
  BOOST_TEST(reading("u64(pair + 8) / 1us - u64(pair) / 1us != 12") == "assertion");
  BOOST_TEST(reading("u64(pair + 8) / 1us >= u64(pair) / 1us") == "pass");
}

BOOST_AUTO_TEST_CASE(a_lease_can_be_taken_over_with_a_compare_and_swap) {
  const auto holder = [](const char* patience) {
    return fmt::format(R"({{set: {{old: u64(word)}}}}, {{clock: t0}}, {{if: old == 0 or t0 > old - {}, then: [
        {{cpu_compare_swap: {{at: word, expect: old, swap: t0 + 10ms, as: was}}}}, {{if: was == old, then: [
          {{set: {{seen: u64(word)}}}}, {{clock: t1}}, {{assert: seen == t0 + 10ms or t1 > t0 + 10ms}}]}}]}})",
                       patience);
  };
  BOOST_TEST(timed_verdict(holder("0"), holder("0")) == "pass");
  BOOST_TEST(timed_verdict(holder("1ns"), holder("1ns")) == "assertion");
}

BOOST_AUTO_TEST_CASE(wraps_and_remainders_fail_where_they_can) {
  for (const char* steps :
       {"{assert: (t1 / 1us & 0xffffffff) >= (t0 / 1us & 0xffffffff)}",
        "{assert: t1 / 1ns % 4294967296 >= t0 / 1ns % 4294967296}", "{assert: (t1 - t0) % 7us != 3us}",
        "{store: {at: word, size: 4, value: t0 / 1ms}}, {store: {at: pair, size: 4, value: t1 / 1ms}}, "
        "{assert: u32(pair) >= u32(word)}",
        "{clock: t2}, {store: {at: word, value: t1 - t0}}, {store: {at: pair, value: t2 - t1}}, {assert: "
        "u64(word) <= u64(pair)}"}) {
    const Loaded loaded = timed(fmt::format("{{clock: t0}}, {{clock: t1}}, {}", steps));
    const model::SearchResult result = model::search(loaded.program(), loaded.device, {.state_limit = 5000});
    BOOST_REQUIRE_MESSAGE(verdict_of(result) == "assertion", steps);
    BOOST_TEST(model::ends_in_violation(loaded.program(), loaded.device,
                                        result.findings.counterexamples[0].schedule));
  }
}

BOOST_AUTO_TEST_CASE(what_symbols_cannot_follow_is_never_a_pass) {
  for (const char* steps :
       {"{assert: t1 * t1 % 1000003 != 123456}",
        "{store: {at: word, value: t1}}, {assert: u32(word + 4) != 77}",
        "{store: {at: word, value: t1}}, {cpu_fetch_add: {at: word, add: 1}}, {assert: u64(word) != 5001}",
        ("{store: {at: word, value: t1}}, {copy: {to: pair + 4, from: word, size: 8}}, "
         "{assert: u64(pair + 8) != 77}"),
        "{while: t1 * t1 % 1000003 == 123456, do: [cpu_fence]}"}) {
    const model::SearchResult result = timed(fmt::format("{{clock: t1}}, {}", steps)).search_all();
    BOOST_TEST(verdict_of(result) == "incomplete", steps);
    BOOST_TEST(result.cut_off.value_or("").find("line 4") != std::string::npos, steps);
  }
}

BOOST_AUTO_TEST_CASE(a_time_in_an_immediate_is_not_called_out_of_range) {
  const model::SearchResult result =
      timed("{clock: t}, {send: {qp: loop, imm: t / 1us & 0xffff}}", "{recv: {qp: peer(loop)}}",
            "connections: {loop: {between: [a, a]}}")
          .search_all();
  BOOST_TEST(verdict_of(result) == "incomplete");
  BOOST_TEST(result.cut_off.value_or("").find("line 4 uses a time") != std::string::npos,
             result.cut_off.value_or(""));
}

BOOST_AUTO_TEST_CASE(any_sum_of_times_is_harmless_where_no_verdict_depends_on_it) {
  BOOST_TEST(after_two_readings("{store: {at: word, value: t0 * t1 % 1000}}, {if: t0 + t1 > 1ms, then: "
                                "[{store: {at: pair, value: 1}}]}") == "pass");
}

BOOST_AUTO_TEST_CASE(outcomes_are_complete_unless_they_are_times) {
  const std::string steps =
      "{clock: t0}, {clock: t1}, {clock: t2}, {set: {odd: t2 - t1 == 1ms and t2 - t0 == 5ms}}";
  const model::SearchResult plain = timed(steps, stopper, "observe: {odd: first.odd}").search_all();
  BOOST_TEST((plain.findings.outcomes == std::set<Outcome>{{0}, {1}}));
  BOOST_TEST(plain.not_modelled.empty());
  const model::SearchResult times = timed(steps, stopper, "observe: {start: first.t0}").search_all();
  BOOST_TEST(verdict_of(times) == "pass");
  BOOST_TEST(times.findings.outcomes.contains({0}));
  BOOST_TEST(times.not_modelled.size() == 1U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::test
