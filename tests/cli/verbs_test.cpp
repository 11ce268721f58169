// `test --backend verbs`, with the replacement library as its device.
#include <boost/test/unit_test.hpp>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

const std::string data_then_flag = R"(version: 1
include: flag.yaml
threads:
  receiver:
    node: b
    steps:
      - await: u64(flag) == 1
      - set: {seen: u8(data)}
observe: {seen: receiver.seen}
)";

std::string statuses_in(const Ran& ran) {
  std::string statuses;
  for (const files::Json& entry : files::Json(ran.json().at("entries")))
    statuses += entry.at("status").get<std::string>() + " ";
  return statuses;
}

BOOST_FIXTURE_TEST_SUITE(test_on_verbs, Shell)

BOOST_AUTO_TEST_CASE(only_what_must_not_happen_can_fail) {
  write("mp.yaml", data_then_flag + R"(expect:
  - {verdict: pass, forbidden: {seen: 0}}
  - {verdict: pass, forbidden: {seen: 7}}
  - {verdict: pass, allowed: {seen: 7}}
  - {verdict: pass, allowed: {seen: 0}}
  - {verdict: assertion}
  - {verdict: pass, assume: [read-order]}
)");
  const Ran ran = run(1, "verbcheck exec --no-shrink -- verbcheck test mp.yaml --backend verbs --json -");
  BOOST_TEST(statuses_in(ran) == "passed failed observed not-observed not-observed compared ");
}

// Each step is decoded once, and the backend keeps its last translation for the queue pair.
BOOST_AUTO_TEST_CASE(a_repeated_post_is_its_own_and_has_the_current_key) {
  write("again.yaml", R"(version: 1
nodes:
  a: {buffers: {one: 8}}
  b: {buffers: {counters: 16}}
connections:
  ab: {between: [a, b]}
procedures:
  add:
    args: [offset]
    steps:
      - fetch_add: {qp: ab, local: one, remote: counters + offset, add: 1}
      - poll: ab.send
threads:
  adder:
    node: a
    steps:
      - repeat: 3
        do:
          - repeat: 2
            do:
              - call: add(0)
          - call: add(8)
      - repeat: 3
        do:
          - call: add(0)
          - deregister: one
          - register: one
final:
  - u64(b.counters) == 9
  - u64(b.counters + 8) == 3
)");
  CHECK_CONTAINS(run(0, "verbcheck exec --friendly -- verbcheck run again.yaml --backend verbs").out,
                 "12 requests");
}

// The device reorders WRITEs, which nothing that it reports gives away.
BOOST_AUTO_TEST_CASE(an_outcome_that_check_forbids_refutes_the_model) {
  write("mp.yaml", data_then_flag);
  const Ran ran = run(1,
                      "verbcheck exec --no-shrink --profile rc-relaxed -- verbcheck test mp.yaml --backend "
                      "verbs --repeat 300 --json -");
  BOOST_TEST(statuses_in(ran) == "refuted ");
  CHECK_CONTAINS(ran.err, "REFUTES THE MODEL: it gave seen = 0");
}

// iWARP has no write-order, so what the entry forbids may happen there, and is no failure.
BOOST_AUTO_TEST_CASE(a_device_with_fewer_guarantees_is_compared_with_the_model) {
  write("mp.yaml",
        data_then_flag + "expect: [{verdict: pass, forbidden: {seen: 7}}, {command: run, verdict: pass}]");
  const std::string test = " -- verbcheck test mp.yaml --backend verbs --json -";
  BOOST_TEST(statuses_in(run(0, "verbcheck exec --link iwarp" + test)) == "compared skipped ");

  write("mp.yaml", data_then_flag + "assume: [read-order]");
  BOOST_TEST(statuses_in(run(1, "verbcheck exec --no-shrink --profile rc-relaxed" + test +
                                    " --repeat 300")) == "refuted ");
}

// The entries for soft-roce and efa expect other statuses than this device gives.
BOOST_AUTO_TEST_CASE(the_habits_of_another_device_refute_nothing) {
  const Ran ran =
      run(0,
          "verbcheck exec --friendly --allow completion-error -- verbcheck test scenarios/litmus/L34-* "
          "scenarios/litmus/L48-* --backend verbs --repeat 1 --json -");
  BOOST_TEST(statuses_in(ran) == "passed compared passed compared ");
}

BOOST_AUTO_TEST_CASE(what_efa_does_otherwise_is_no_fault) {
  // It cannot arm for solicited entries, and its datagrams are longer.
  const Ran ran = run(0,
                      "verbcheck exec --link efa -- verbcheck test scenarios/litmus/L49-* "
                      "scenarios/litmus/L53-* --backend verbs --json -");
  BOOST_TEST(statuses_in(ran) == "skipped skipped skipped compared compared ");
}

BOOST_AUTO_TEST_CASE(a_test_that_skips_every_entry_is_incomplete) {
  write("mp.yaml", data_then_flag + "expect: [{command: run, verdict: pass}]");
  const Ran ran = run(3, "verbcheck exec --link iwarp -- verbcheck test mp.yaml --backend verbs --json -");
  BOOST_TEST(statuses_in(ran) == "skipped ");
  BOOST_TEST(ran.json().at("verdict") == "incomplete");
  CHECK_CONTAINS(ran.err, "every entry was skipped");
}

BOOST_AUTO_TEST_CASE(a_probed_profile_gives_exec_the_same_kind_of_network) {
  for (const std::string link : {"infiniband", "roce", "iwarp", "efa"}) {
    run(0, "verbcheck exec --link " + link + " -- verbcheck probe -o " + link + ".yaml");
    const std::string again = run(0, "verbcheck exec --profile " + link + ".yaml -- verbcheck probe").out;
    BOOST_TEST(lines_after(again, "gid_type:") == lines_after(read(link + ".yaml"), "gid_type:"));
    BOOST_TEST(lines_after(again, "gid_type:").size() == 1U);
  }
}

BOOST_AUTO_TEST_CASE(a_sweep_runs_each_value_on_the_device) {
  const std::string sweep =
      "verbcheck exec -- verbcheck run scenarios/benchmarks/write-bw.yaml --backend verbs --set iterations=3 "
      "--sweep size=64,4KiB ";
  std::string seen;
  for (const files::Json& result : files::Json(run(0, sweep + "--json -").json().at("results")))
    seen += result.at("backend").get<std::string>() + " " +
            std::to_string(result.at("measures").at("write").at("bytes").get<std::int64_t>()) + " ";
  BOOST_TEST(seen == "verbs 192 verbs 12288 ");
  CHECK_CONTAINS(run(2, "verbcheck run flag.yaml --backend verbs --sweep size=64,128 --jobs 2").err,
                 "--jobs: needs --backend sim");
}

BOOST_AUTO_TEST_SUITE_END()

// Runs `verbcheck ARGUMENTS` as ranks on the nodes of `exec`.
class Ranks : public Shell {
 public:
  // Two ranks on two nodes. The status is that of rank 0.
  Ran run_ranks(int status, const std::string& cluster, const std::string& arguments,
                const std::string& only_second = "") const {
    const std::string rank = "verbcheck " + arguments + " --ranks 2 --listen 127.0.0.1 --rank ";
    return run(status, "verbcheck exec --nodes 2 --no-shrink " + cluster + " -- sh -c '" + rank + "1 " +
                           only_second + " & " + rank + "0; status=$?; wait; exit $status'");
  }

  // Rank N is on the Nth of `nodes`. The status is not 0 if any rank's is not.
  Ran run_on(const std::vector<int>& nodes, int status, const std::string& cluster,
             const std::string& arguments) const {
    const auto rank = [&](std::size_t number) {
      return "VERBCHECK_NODE=" + std::to_string(nodes[number]) + " verbcheck " + arguments +
             " --listen 127.0.0.1 --ranks " + std::to_string(nodes.size()) + " --rank " +
             std::to_string(number);
    };
    std::string script;
    for (std::size_t i = 1; i < nodes.size(); ++i) script += rank(i) + " & others=\"$others $!\"; ";
    script += rank(0) + "; status=$?; for other in $others; do wait $other || status=9; done; exit $status";
    return run(status,
               "verbcheck exec --friendly --nodes 3 --no-shrink " + cluster + " -- sh -c '" + script + "'");
  }

  const std::string flag = "run flag.yaml --backend verbs";
};

BOOST_FIXTURE_TEST_SUITE(ranks_on_verbs, Ranks)

BOOST_AUTO_TEST_CASE(ports_of_different_kinds_are_named_before_the_scenario) {
  CHECK_CONTAINS(run_ranks(4, "--link roce", flag, "--gid-index 2").err,
                 "RoCEv2 over IPv4, but b uses RoCEv1");
  CHECK_CONTAINS(run_ranks(4, "", flag, "--connect cm").err, "b uses InfiniBand through librdmacm");
}

BOOST_AUTO_TEST_CASE(the_rules_of_the_fabric_are_checked_and_recorded) {
  const std::string options = " --connect cm --sl 3 --traffic-class 106 --pkey-index 0 --json -";
  const files::Json device = run_ranks(0, "--link roce", flag + options).json().at("device");
  BOOST_TEST(device.at("connect") == "cm");
  BOOST_TEST(device.at("sl") == "3");
  BOOST_TEST(device.at("traffic_class") == "106");
  CHECK_CONTAINS(run(4, "verbcheck exec -- verbcheck " + flag + " --pkey-index 200").err,
                 "no P_Key at index 200");
  CHECK_CONTAINS(run(2, "verbcheck " + flag + " --sl 16").err, "--sl: must be at most 15");
}

BOOST_AUTO_TEST_CASE(a_gid_that_librdmacm_does_not_use_is_refused) {
  const std::string cm = flag + " --connect cm --gid-index ";
  // Index 0 has another address, and index 2 another version of RoCE.
  for (const char* index : {"0", "2"})
    CHECK_CONTAINS(run_ranks(4, "--link roce", cm + index).err, "Give --gid-index 3");
  BOOST_TEST(run_ranks(0, "--link roce", cm + "3 --json -").json().at("device").at("gid_type") == "RoCEv2");
  CHECK_CONTAINS(run(4, "verbcheck exec -- verbcheck " + cm + "1").err, "the GID of the IPoIB interface");
}

// Only the first node needs two NICs.
BOOST_AUTO_TEST_CASE(what_one_rank_cannot_start_is_skipped_by_all_ranks) {
  const Ran ran = run_on({0, 1, 2}, 0, "", "test scenarios/litmus/L63* --backend verbs --repeat 1 --json -");
  BOOST_TEST(statuses_in(ran) == "skipped passed ");
}

// Only rank 0 posts the message that is too long.
BOOST_AUTO_TEST_CASE(what_one_device_refuses_is_skipped_by_all_ranks) {
  write("small.yaml", "{version: 1, extends: rc, limits: {max_message: 4096}}");
  const Ran ran =
      run_ranks(3, "--profile small.yaml", "test flag.yaml --backend verbs --repeat 1 --set size=8KiB");
  CHECK_CONTAINS(ran.out, "allows 4096");
  BOOST_TEST(!contains(ran.err, "rank 0 failed"));
}

BOOST_AUTO_TEST_CASE(a_visit_keeps_earlier_results) {
  CHECK_CONTAINS(run(2, "verbcheck exec -- verbcheck visit flag.yaml --folder .").err, "not an empty folder");
}

// No time is left for a benchmark, so no cost may be shown as fitted.
BOOST_AUTO_TEST_CASE(a_visit_that_is_cut_off_says_so_and_leaves_the_probed_profile) {
  run_ranks(3, "--friendly", "visit flag.yaml --time-limit 1us");
  CHECK_CONTAINS(read("visit-1/report.html"), "its costs are not fitted");
  BOOST_TEST(!contains(read("visit-1/report.html"), "None refutes"));
  CHECK_CONTAINS(read("visit-1/cluster.yaml"), "as probed");
}

// Short messages keep the benchmarks few.
const std::string short_visit = "visit --mtu 256 --iterations 8 --repeat 2 ";

// The device does not report that it fails a longer SEND.
BOOST_AUTO_TEST_CASE(a_benchmark_that_fails_on_the_device_fails_the_visit) {
  write("odd.yaml", "{version: 1, extends: rc, limits: {max_message: 512, max_send_size: 256}}");
  const Ran ran = run_on({0, 1}, 1, "--profile odd.yaml --allow completion-error", short_visit + "flag.yaml");
  CHECK_CONTAINS(ran.out, "FAIL: the benchmark send-lat: completion-error at 512 bytes");
  CHECK_CONTAINS(read("visit-1/report.html"), "the benchmark send-lat");
}

BOOST_AUTO_TEST_CASE(a_visit_measures_between_ranks_on_different_nodes) {
  write("small.yaml", "{version: 1, extends: rc, limits: {max_message: 256}}");
  const Ran ran =
      run_on({0, 0, 1}, 0, "--profile small.yaml --link roce", short_visit + "scenarios/litmus/L63*");
  CHECK_CONTAINS(ran.out, "1 of 2 ran");
  CHECK_CONTAINS(read("visit-1/cluster.yaml"), "calibration:");
  CHECK_CONTAINS(read("visit-1/cluster.yaml"), "link: roce");
}

BOOST_AUTO_TEST_CASE(a_visit_does_not_pass_on_a_loopback_or_without_a_test) {
  write("small.yaml", "{version: 1, extends: rc, limits: {max_message: 256}, features: {atomics: false}}");
  write("two-nics.yaml",
        "{version: 1, nodes: {a: {nics: 2}, b: {}}, threads: {t: {node: a, steps: [set: {x: 1}]}}}");
  const Ran ran = run_on({0, 0}, 3, "--profile small.yaml", short_visit + "two-nics.yaml");
  CHECK_CONTAINS(ran.out, "INCOMPLETE: both ends of the benchmarks were on one port");
  CHECK_CONTAINS(ran.out, "INCOMPLETE: no litmus test could run");
  CHECK_CONTAINS(ran.out, "atomic-lat: it was not run");
  BOOST_TEST(!contains(read("visit-1/cluster.yaml"), "calibration:"));
  CHECK_CONTAINS(read("visit-1/loopback.yaml"), "calibration:");
}

BOOST_AUTO_TEST_CASE(a_visit_to_efa_keeps_to_its_limits_and_calibrates) {
  write("small.yaml", "{version: 1, extends: efa, limits: {max_message: 32KiB}}");
  write("write.yaml", R"(version: 1
nodes: {a: {buffers: {data: 8}}, b: {buffers: {data: 8}}}
connections: {ab: {between: [a, b]}}
threads: {writer: {node: a, steps: [write: {qp: ab, local: data, remote: data}, poll: ab.send]}}
)");
  const Ran ran = run_on({0, 1}, 0, "--profile small.yaml", "visit --iterations 8 --repeat 2 write.yaml");
  CHECK_CONTAINS(ran.out, "1 compared. 1 of 1 ran");
  BOOST_TEST(lines_after(ran.out, "atomic-lat:").size() == 1U);
  BOOST_TEST(lines_after(ran.out, "send-bw:").empty());
  CHECK_CONTAINS(read("visit-1/cluster.yaml"), "calibration:");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
