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
  const Ran ran = run(1, "verbcheck exec -- verbcheck test mp.yaml --backend verbs --json -");
  BOOST_TEST(statuses_in(ran) == "passed failed observed not-observed not-observed skipped ");
}

// The device reorders WRITEs, which nothing that it reports gives away.
BOOST_AUTO_TEST_CASE(an_outcome_that_check_forbids_refutes_the_model) {
  write("mp.yaml", data_then_flag);
  const Ran ran = run(
      1,
      "verbcheck exec --profile rc-relaxed -- verbcheck test mp.yaml --backend verbs --repeat 300 --json -");
  BOOST_TEST(statuses_in(ran) == "refuted ");
  CHECK_CONTAINS(ran.err, "REFUTES THE MODEL: it gave seen = 0");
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

// Runs `verbcheck ARGUMENTS` as two ranks on two nodes of `exec`. Its status is that of rank 0.
class TwoRanks : public Shell {
 public:
  Ran run_ranks(int status, const std::string& cluster, const std::string& arguments,
                const std::string& only_second = "") const {
    const std::string rank = "verbcheck " + arguments + " --ranks 2 --listen 127.0.0.1 --rank ";
    return run(status, "verbcheck exec --nodes 2 --no-shrink " + cluster + " -- sh -c '" + rank + "1 " +
                           only_second + " & " + rank + "0; status=$?; wait; exit $status'");
  }

  const std::string flag = "run flag.yaml --backend verbs";
};

BOOST_FIXTURE_TEST_SUITE(ranks_on_verbs, TwoRanks)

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

// Only rank 0 posts the message that is too long.
BOOST_AUTO_TEST_CASE(what_one_device_refuses_is_skipped_by_all_ranks) {
  write("small.yaml", "{version: 1, extends: rc, limits: {max_message: 4096}}");
  const Ran ran =
      run_ranks(0, "--profile small.yaml", "test flag.yaml --backend verbs --repeat 1 --set size=8KiB");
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

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
