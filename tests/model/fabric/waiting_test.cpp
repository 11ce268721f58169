// Threads that wait, spin or share a core, and requests that are refused.
#include "model/check/story.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

using model::Costs;

harness::Scenario two_threads(const std::string& sender, const std::string& receiver,
                              const std::string& link = "", const std::string& more = "") {
  return scenario_of(
      "nodes: {a: {buffers: {x: 4KiB}}, b: {buffers: {x: 4KiB, y: 8}}}\n"
      "connections: {ab: {between: [a, b], " +
      link +
      "}}\n"
      "threads:\n  s: {node: a, steps: [" +
      sender + "]}\n  r: {node: b, steps: [" + receiver + "]}\n" + more);
}

const std::string late_write = "{compute: 1s}, {write: {qp: ab, value: 1, remote: y}}";

}  // namespace

BOOST_AUTO_TEST_SUITE(waiting)

BOOST_AUTO_TEST_CASE(a_second_of_spinning_takes_a_few_moves) {
  for (const std::string spin : {
           "{await: u64(y) == 1}",
           "{await: u64(x) + u64(x + 64) + u64(y) == 1}",
           "{while: u64(y) == 0, do: [{try_poll: ab.recv}, {arm: ab.recv}, {compute: 100ns}]}",
           "{while: u64(y) == 0, do: [{repeat: 20, as: i, do: [{assert: u8(x + i) == 0}]}]}",
           "{while: old == 0, do: [{cpu_compare_swap: {at: y, expect: 1, swap: 2, as: old}}]}",
       }) {
    BOOST_TEST_INFO_SCOPE(spin);
    const model::Simulation run = timed(two_threads(late_write, spin), {}, {.keep_schedule = true});
    BOOST_TEST(run.result.time.count() == 1e9, within(0.001));
    BOOST_TEST(run.schedule.value().size() < 200U);
  }
}

BOOST_AUTO_TEST_CASE(waiting_for_the_clock_skips_ahead) {
  const auto patient = two_threads("{clock: t}, {while: t < 1s, do: [{try_poll: ab.send}, {clock: t}]}", "");
  const model::Simulation run = timed(patient, {}, {.keep_schedule = true});
  BOOST_TEST(run.result.time.count() == 1.001e9, within(0.1));
  BOOST_TEST(run.schedule.value().size() < 100'000U);
}

BOOST_AUTO_TEST_CASE(a_spin_that_counts_is_not_cut_short) {
  const auto counting = two_threads("{compute: 100us}, {write: {qp: ab, value: 1, remote: y}}",
                                    "{while: u64(y) == 0, do: [{set: {n: n + 1}}]}", "", "observe: {n: r.n}");
  BOOST_TEST(outcome(timed(counting, only({{&Costs::load, 10}})))[0] == 10'021);
}

BOOST_AUTO_TEST_CASE(each_polled_location_adds_half_a_load_to_the_latency) {
  const auto scanning = [](const std::string& peers) {
    const std::string scan = "{while: not found, do: [{repeat: " + peers +
                             ", as: i, do: [{if: u8(x + i), then: [{set: {found: 1}}, break]}]}]}";
    const auto scenario = two_threads("{compute: 1ms}, {write: {qp: ab, value: 1, remote: x + 50}}",
                                      "{measure: m, do: [" + scan + "]}");
    return latency(timed(scenario, only({{&Costs::load, 10}})));
  };
  BOOST_TEST(scanning("1100") - scanning("100") == 5000, within(0.01));
}

BOOST_AUTO_TEST_CASE(a_gibibyte_takes_the_moves_of_a_small_write) {
  const auto moves = [](const std::string& size) {
    return timed(benchmark("write-bw", {"iterations=1", "size=" + size}), {}, {.keep_schedule = true})
        .schedule.value()
        .size();
  };
  BOOST_TEST(moves("1GiB") == moves("8"));
}

BOOST_AUTO_TEST_CASE(waiting_for_what_cannot_come_is_a_deadlock_that_replays) {
  for (const std::string wait :
       {"{poll: ab.recv}", "{await: u64(x) + u64(y) == 2}", "{while: true, do: [{compute: 1us}]}"}) {
    BOOST_TEST_INFO_SCOPE(wait);
    const harness::Scenario stuck = two_threads(late_write, wait);
    const model::Simulation run = any_end(stuck);
    BOOST_TEST(name_of(run.result.violation.value().kind) == "deadlock");
    BOOST_TEST(run.result.waiting.size() == 1U);
    BOOST_TEST(
        name_of(model::replay(*stuck.program, any_device(), run.schedule.value()).violation.value().kind) ==
        "deadlock");
  }
}

BOOST_AUTO_TEST_CASE(an_endless_run_stops_at_its_time_limit) {
  for (const std::string endless : {"{while: true, do: [{write: {qp: ab, remote: y}}, {poll: ab.send}]}",
                                    "{while: true, do: [{store: {at: x, value: 1}}]}"}) {
    const model::Simulation run = any_end(two_threads(endless, ""), {.time_limit = Nanoseconds{2e7}});
    BOOST_TEST(run.result.cut_off.value() == "the time limit of 20 ms was reached");
    BOOST_TEST(!run.result.violation);
    BOOST_TEST(run.result.runs == 0U);
  }
}

BOOST_AUTO_TEST_CASE(a_refused_send_comes_again_after_the_rnr_timer) {
  const auto late = [](const std::string& delay, const std::string& retries) {
    return two_threads("{measure: m, do: [{send: {qp: ab}}, {poll: ab.send}]}",
                       "{compute: " + delay + "}, {recv: {qp: ab}}",
                       "rnr_timer: 9.6us, rnr_retry: " + retries);
  };
  for (const std::string retries : {"7", "3"}) {
    BOOST_TEST(latency(timed(late("1us", retries), only({}))) == 10'400);
    BOOST_TEST(latency(timed(late("25us", retries), only({}))) == 30'400);
  }
  BOOST_TEST(timed(late("1s", "7")).usage.bottleneck.name != "latency");
  BOOST_TEST(name_of(any_end(late("35us", "3")).result.violation.value().kind) == "completion-error");
}

BOOST_AUTO_TEST_CASE(a_send_that_is_never_received_is_a_warning) {
  const model::Simulation run = timed(two_threads("{send: {qp: ab}}", ""));
  BOOST_TEST(run.result.warnings.size() == 1U);
}

BOOST_AUTO_TEST_CASE(an_error_flushes_both_ends) {
  const auto failing = two_threads(
      "{write: {qp: ab, local: x, remote: y, size: 64}}, {read: {qp: ab, local: x, remote: x}}, {send: {qp: "
      "ab}},"
      "{poll: {cq: ab.send, as: first}}, {poll: {cq: ab.send, count: 2, as: last}}",
      "{recv: {qp: ab}}, {poll: {cq: ab.recv, as: wc}}", "",
      "allow: [completion-error]\n"
      "final: [s.first.status == rem_access_err, s.last.status == wr_flush_err, r.wc.status == "
      "wr_flush_err]");
  BOOST_TEST(timed(failing).result.time.count() < 5000);
}

BOOST_AUTO_TEST_CASE(threads_take_turns_on_a_shared_core) {
  const auto handing_over = [](const std::string& wait, const std::string& wake, const std::string& core) {
    const auto scenario = scenario_of(
        "nodes: {a: {buffers: {x: 8}}}\nthreads:\n"
        "  waiter: {node: a, core: 0, steps: [" +
        wait +
        "]}\n"
        "  worker: {node: a, core: " +
        core + ", steps: [{compute: 1us}, " + wake + "]}\n");
    return timed(scenario, only({{&Costs::context_switch, 100}, {&Costs::time_slice, 50'000}}))
        .result.time.count();
  };
  BOOST_TEST(handing_over("{await: u64(x)}", "{store: {at: x, value: 1}}", "1") == 1000);
  BOOST_TEST(handing_over("{await: u64(x)}", "{store: {at: x, value: 1}}", "0") == 51'200);
  BOOST_TEST(handing_over("{wait_signal: go}", "{signal: go}", "0") == 1200);
}

BOOST_AUTO_TEST_CASE(repeats_take_the_next_seeds) {
  const auto dice = two_threads("{choose: {face: 3}}", "", "", "observe: {face: s.face}");
  const model::Simulation all = timed(dice, {}, {.seed = 5, .repeat = 30});
  BOOST_TEST(all.result.runs == 30U);
  BOOST_TEST(all.result.outcome_counts.size() == 3U);
  const auto unlucky = two_threads("{choose: {face: 20}}, {assert: face != 7}", "");
  const model::Simulation failed = any_end(unlucky, {.repeat = 1000});
  BOOST_TEST(failed.seed == failed.result.runs);
  BOOST_TEST(any_end(unlucky, {.seed = failed.seed}).result.violation.has_value());
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
