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

}  // namespace
}  // namespace verbcheck::tests
