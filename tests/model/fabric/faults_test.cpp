// Faults and reordering in timed runs.
#include "model/check/story.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

constexpr double ack_timeout = 1e6;

// Twenty blocks over one rail. After a failure the rest go over the other; `resend` says whether the one that
// failed does too.
harness::Scenario failover(const std::string& faults, const std::string& resend = "1") {
  return scenario_of("params: {resend: 1}\nallow: [completion-error]\nfaults: " + faults + R"(
nodes:
  a: {nics: 2, buffers: {data: {size: 1280, fill: 7}}}
  b: {nics: 2, buffers: {data: 1280}}
connections:
  rail: {count: 2, between: [a, b], nic: index, ack_timeout: 1ms, retry_count: 2}
threads:
  sender:
    node: a
    steps:
      - while: block < 20
        do:
          - write: {qp: rail(used), local: data + 64 * block, remote: data + 64 * block, size: 64}
          - poll: {cq: rail(used).send, as: wc}
          - if: wc.ok or not resend
            then: [{set: {block: block + 1}}]
          - if: not wc.ok
            then: [{set: {used: 1 - used}}]
observe: {used: sender.used}
final: ['filled(b.data, 1280, 7)']
)",
                     {"resend=" + resend});
}

double cost(const model::Simulation& run) { return run.usage.recovery.value().cost.value().count(); }

std::string replayed_violation(const harness::Scenario& scenario, const model::Simulation& run) {
  return model::replay(*scenario.program, any_device(), run.schedule.value()).violation.value().what();
}

harness::Scenario flag_on(const std::string& connection) {
  return scenario_of(R"(
nodes: {a: {}, b: {buffers: {data: 8, flag: 8}}}
connections: {one: {between: [a, b]}, other: {between: [a, b]}}
threads:
  s: {node: a, steps: [{write: {qp: one, value: 1, remote: data}}, {write: {qp: )" +
                     connection + R"(, value: 1, remote: flag}}]}
  r: {node: b, steps: [{measure: m, do: [{await: u64(flag) == 1}]}, {assert: u64(data) == 1}]}
)");
}

}  // namespace

BOOST_AUTO_TEST_SUITE(faults)

BOOST_AUTO_TEST_CASE(a_failover_costs_the_retries) {
  const model::Simulation run = timed(failover("{kinds: [link-down]}"));
  BOOST_TEST(outcome(run)[0] == 1);
  BOOST_TEST(run.usage.recovery.value().faults.size() == 1U);
  BOOST_TEST(cost(run) == 3 * ack_timeout, within(1));
}

BOOST_AUTO_TEST_CASE(a_broken_failover_fails_and_replays) {
  const harness::Scenario broken = failover("{kinds: [link-down]}", "0");
  const model::Simulation run = any_end(broken, {.repeat = 20});
  BOOST_TEST(name_of(run.result.violation.value().kind) == "assertion");
  BOOST_TEST(replayed_violation(broken, run) == run.result.violation->what());
  BOOST_TEST(any_end(broken, {.seed = run.seed}).result.violation.has_value());
  BOOST_TEST(timed(failover("{kinds: [link-down, port-flap, lost-ack]}"), {}, {.repeat = 50}).result.runs ==
             50U);
}

BOOST_AUTO_TEST_CASE(an_outage_shorter_than_the_retries_only_takes_time) {
  for (const std::string kind : {"link-down", "port-flap"}) {
    BOOST_TEST_INFO_SCOPE(kind);
    const std::string plan = "{kinds: [" + kind + "], connections: [rail(0)], at: 10us, for: ";
    const model::Simulation brief = timed(failover(plan + "1500us}"));
    BOOST_TEST(brief.usage.recovery.value().faults.at(0).time.count() == 10'000);
    BOOST_TEST(outcome(brief)[0] == 0);
    BOOST_TEST(cost(brief) == 2 * ack_timeout, within(1));
    const model::Simulation lasting = timed(failover(plan + "10s}"));
    BOOST_TEST(outcome(lasting)[0] == 1);
    BOOST_TEST(cost(lasting) == 3 * ack_timeout, within(1));
  }
}

BOOST_AUTO_TEST_CASE(faults_spare_other_connections_and_a_run_that_is_over) {
  for (const char* plan : {"{kinds: [link-down], connections: [rail(1)]}", "{kinds: [link-down], at: 1s}"}) {
    const model::Simulation run = timed(failover(plan), {}, {.repeat = 5});
    BOOST_TEST(run.usage.recovery.value().faults.empty());
    BOOST_TEST(outcome(run)[0] == 0);
  }
}

BOOST_AUTO_TEST_CASE(a_lost_acknowledgement_costs_one_timeout) {
  BOOST_TEST(cost(timed(failover("{kinds: [lost-ack]}"))) == ack_timeout, within(1));
}

BOOST_AUTO_TEST_CASE(a_read_from_a_dead_node_runs_out_of_retries) {
  const auto reading = scenario_of(R"(
allow: [completion-error]
faults: {kinds: [dead-peer], nodes: [b], at: 20us}
nodes: {a: {buffers: {x: 1MiB}}, b: {buffers: {x: 1MiB}}}
connections: {ab: {between: [a, b], ack_timeout: 1ms, retry_count: 2}}
threads:
  reader: {node: a, steps: [{read: {qp: ab, local: x, remote: x}}, {poll: {cq: ab.send, as: wc}}]}
final: [reader.wc.status == retry_exc_err]
)");
  BOOST_TEST(timed(reading).result.time.count() > 3 * ack_timeout);
}

BOOST_AUTO_TEST_CASE(a_datagram_is_lost_only_if_the_scenario_asks_for_it) {
  const std::string text = R"(
nodes: {a: {}, b: {buffers: {x: 8}}}
connections: {ab: {between: [a, b], service: uc}}
threads: {s: {node: a, steps: [{write: {qp: ab, value: 1, remote: x}}]}}
observe: {x: u64(b.x)}
)";
  BOOST_TEST(outcome(timed(scenario_of(text), {}, {.repeat = 10}))[0] == 1);
  BOOST_TEST(outcome(timed(scenario_of(text + "faults: {kinds: [lost-datagram]}")))[0] == 0);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(reordering)

BOOST_AUTO_TEST_CASE(repeats_let_one_queue_pair_pass_another) {
  const harness::Scenario racy = flag_on("other");
  BOOST_TEST(timed(racy).result.runs == 1U);
  const model::Simulation run = any_end(racy, {.repeat = 30});
  BOOST_TEST(run.was_reordered);
  BOOST_TEST(replayed_violation(racy, run) == run.result.violation.value().what());
  BOOST_TEST(any_end(racy, {.seed = run.seed}).result.violation.has_value());
}

BOOST_AUTO_TEST_CASE(repeats_keep_the_guarantees_and_the_times) {
  const model::Simulation once = timed(flag_on("one"));
  const model::Simulation often = timed(flag_on("one"), {}, {.repeat = 100});
  BOOST_TEST(often.result.runs == 100U);
  BOOST_TEST(latency(often) == latency(once), within(1e-6));
  BOOST_TEST(often.result.time.count() == once.result.time.count(), within(1e-6));
}

BOOST_AUTO_TEST_CASE(repeats_reach_each_weak_placement) {
  const auto outcomes = [](const std::string& sender, const std::string& receiver) {
    const auto scenario = scenario_of(
        "nodes: {a: {buffers: {x: {size: 192, fill: 1}}}, b: {buffers: {x: 192, flag: 8}}}\n"
        "connections: {ab: {between: [a, b]}}\nthreads:\n  s: {node: a, steps: [" +
        sender + "]}\n  r: {node: b, steps: [" + receiver + "]}\nobserve: {seen: r.seen}");
    return timed(scenario, {}, {.repeat = 100}).result.outcome_counts.size();
  };
  // The first and the last line are there, and the middle one is not.
  BOOST_TEST(outcomes("{write: {qp: ab, local: x, remote: x}}",
                      "{await: u8(x) and u8(x + 191)}, {set: {seen: u8(x + 64)}}") == 2U);
  // A WRITE passes a small SEND that has not been polled.
  BOOST_TEST(outcomes("{send: {qp: ab, local: x, size: 8}}, {write: {qp: ab, value: 1, remote: flag}}",
                      "{recv: {qp: ab, local: x}}, {await: u64(flag)}, {set: {seen: u8(x)}}, {poll: ab.recv},"
                      "{assert: u8(x) == 1}") == 2U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
