#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "analysis/read/words.hpp"
#include "analysis/show/show.hpp"

namespace verbcheck::analysis {
namespace {

using boost::test_tools::tolerance;

files::TextFile run(const std::string& backend, const std::string& rest, int size = 8) {
  return {backend + ".json",
          fmt::format(R"({{"format": 1, "command": "run", "verdict": "pass", "scenario": "a/ring.yaml",
      "params": {{"size": {}}}, "backend": "{}", {}}})",
                      size, backend, rest)};
}

std::string measure(double time_ns) {
  return fmt::format(R"("measures": {{"m": {{"passes": 1, "bytes": 8000, "messages": 1000, "time_ns": {0},
      "latency_p50_ns": {0}}}}})",
                     time_ns);
}

files::TextFile search(bool exhaustive, const std::string& violations = "") {
  return {"check.json",
          fmt::format(R"({{"format": 1, "verdict": "pass", "scenario": "ring.yaml", "params": {{"size": 8}},
      "exhaustive": {}, "outcomes": [{{"x": 0}}, {{"x": 1}}], "violations": [{}]}})",
                      exhaustive, violations)};
}

std::string seen(int x) {
  return fmt::format(R"("outcome_counts": [{{"outcome": {{"x": {}}}, "count": 7}}])", x);
}

files::TextFile latencies(const std::string& name, const std::string& rows) {
  return {name, "benchmark,size,latency_us\n" + rows};
}

}  // namespace

BOOST_AUTO_TEST_CASE(hardware_is_the_measured_side_in_either_order) {
  const files::TextFile simulated = run("sim", measure(1100));
  const files::TextFile real = run("verbs", measure(1000));
  for (const Comparison& comparison :
       {compare_files(simulated, real, {}), compare_files(real, simulated, {})}) {
    BOOST_TEST(comparison.measured_name == "verbs.json");
    BOOST_TEST_REQUIRE(comparison.rows().size() == 3U);
    BOOST_TEST(comparison.rows()[0].error() == 0.1, tolerance(1e-9));
    BOOST_TEST(comparison.rows()[1].measured == 64.0, tolerance(1e-9));
    BOOST_TEST(comparison.rows()[2].measured == 1000.0, tolerance(1e-9));
  }
}

BOOST_AUTO_TEST_CASE(results_appended_by_a_loop_make_one_sweep) {
  const std::string text = run("verbs", measure(1000), 8).text + "\n" + run("verbs", measure(2000), 16).text;
  const Measurements found = read_measurements({"loop.json", text});
  BOOST_TEST_REQUIRE(found.sweeps.size() == 1U);
  BOOST_TEST(found.sweeps[0].rows.at(1).size == 16U);
  BOOST_TEST(found.sweeps[0].rows.at(1).value == 32.0, tolerance(1e-9));
}

BOOST_AUTO_TEST_CASE(only_a_complete_search_forbids_an_outcome) {
  const auto judged = [](const files::TextFile& model, int x) {
    return judge(compare_files(model, run("verbs", seen(x)), {}), {});
  };
  BOOST_TEST(judged(search(true), 1).failures.empty());
  BOOST_TEST(judged(search(true), 2).failures.at(0) == "x=2 was seen, but the model forbids it");
  BOOST_TEST(judged(search(false), 2).failures.empty());
  BOOST_TEST(judged(search(false), 2).doubts.size() == 1U);
  BOOST_TEST(judged(run("sim", seen(1)), 2).failures.empty());
}

BOOST_AUTO_TEST_CASE(a_violation_that_a_complete_search_never_reached_refutes_the_model) {
  const Comparison comparison =
      compare_files(search(true), run("verbs", R"("violations": [{"kind": "assertion"}])"), {});
  BOOST_TEST(judge(comparison, {}).failures.size() == 1U);
}

BOOST_AUTO_TEST_CASE(what_a_device_shows_after_a_violation_that_it_cannot_notice_refutes_nothing) {
  const files::TextFile model = search(true, R"({"kind": "buffer-in-use"})");
  const Judgement on_device = judge(compare_files(model, run("verbs", seen(2)), {}), {});
  BOOST_TEST(on_device.failures.empty());
  BOOST_TEST(on_device.doubts.size() == 1U);
  BOOST_TEST(judge(compare_files(model, run("sim", seen(2)), {}), {}).failures.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_run_that_hung_does_not_confirm_a_search_without_a_deadlock) {
  files::TextFile hung = run("verbs", seen(1));
  hung.text.replace(hung.text.find("pass"), 4, "incomplete");
  BOOST_TEST(judge(compare_files(search(true), hung, {}), {}).doubts.size() == 1U);
  BOOST_TEST(judge(compare_files(search(true, R"({"kind": "deadlock"})"), hung, {}), {}).doubts.empty());
}

BOOST_AUTO_TEST_CASE(a_search_with_other_parameters_judges_nothing) {
  BOOST_CHECK_THROW(compare_files(search(true), run("verbs", seen(2), 16), {}), files::InputError);
}

BOOST_AUTO_TEST_CASE(the_90th_percentile_is_by_nearest_rank_of_absolute_errors) {
  const Errors errors = errors_among({-0.1, 0.09, 0.08, -0.07, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01});
  BOOST_TEST(errors.median == 0.055, tolerance(1e-9));
  BOOST_TEST(errors.p90 == 0.09);
  BOOST_TEST(errors.max == 0.1);
}

BOOST_AUTO_TEST_CASE(a_gate_bounds_its_statistic_and_fails_on_a_row_without_a_partner) {
  const std::string rows = "ib_read_lat,2,1.0\nib_read_lat,4,1.0\n";
  const files::TextFile measured = latencies("a.csv", rows + "ib_read_lat,8,1.0\n");
  const Comparison one_off = compare_files(measured, latencies("b.csv", rows + "ib_read_lat,8,1.2\n"), {});
  BOOST_TEST(judge(one_off, Gate{0.1}).failures.size() == 1U);
  BOOST_TEST(judge(one_off, Gate{0.25}).failures.empty());
  BOOST_TEST(judge(one_off, Gate{0.1, Statistic::median}).failures.empty());

  const Comparison one_short = compare_files(measured, latencies("b.csv", rows), {});
  BOOST_TEST(one_short.unread.at(0).place.line == 4);
  BOOST_TEST(judge(one_short, Gate{0.1}).failures.size() == 1U);
  BOOST_TEST(judge(one_short, {}).failures.empty());
}

BOOST_AUTO_TEST_CASE(names_stay_text) {
  const std::string rows = "ib_read_lat,2,1.0\n";
  const Comparison comparison =
      compare_files(latencies("=1+1,<img src=x>\x1b.csv", rows), latencies("b.csv", rows), {});
  BOOST_TEST(!contains(comparison_page(comparison, {}), "<img"));
  BOOST_TEST(contains(comparison_page(comparison, {}), "&lt;img src=x&gt;"));
  BOOST_TEST(contains(comparison_csv(comparison), "\n\"'=1+1,<img"));
  BOOST_TEST(!contains(comparison_text(comparison, {}), "\x1b"));
}

BOOST_AUTO_TEST_CASE(the_work_for_a_row_is_bounded_whatever_its_iterations_and_queue_pairs) {
  const Measurements measured = read_measurements(
      {"big.csv", "benchmark,qps,depth,size,iterations,Gb/s\nib_write_bw,4096,8192,1000,4096000000,8\n"});
  std::int64_t requests = 0;
  const Simulate each_takes_a_microsecond = [&](const Job& job, const DeviceTraits&, const model::Costs&) {
    const std::int64_t count = job.parameters.at("iterations") * job.parameters.at("qps");
    requests += count;
    return Timing{{.bytes = static_cast<ByteCount>(1000 * count), .time = Nanoseconds(5000 + 1000 * count)}};
  };
  const Comparison comparison = compare_with_profile(measured, {}, each_takes_a_microsecond);
  BOOST_TEST(requests < 10'000);
  BOOST_TEST(comparison.rows().at(0).simulated == 8.0, tolerance(1e-5));
}

}  // namespace verbcheck::analysis
