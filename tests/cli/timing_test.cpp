// Sweeps, timelines and the account of a simulated run.
#include <boost/test/unit_test.hpp>

#include <map>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

const std::string run_pings = "verbcheck run scenarios/benchmarks/write-lat.yaml --set iterations=5 ";

std::string swept_values(const Shell& shell, const std::string& sweep) {
  shell.write("p.yaml",
              "version: 1\nparams: {n: 1, t: 1us}\nnodes: {a: {}}\nthreads: {w: {node: a, steps: [compute: "
              "t, assert: n != 77]}}\n");
  std::string values;
  for (const std::string& row : lines_of(shell.run(0, "verbcheck run p.yaml --csv - --sweep " + sweep).out)) {
    values += row.substr(0, row.find(',')) + " ";
  }
  return values;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(timing, Shell)

BOOST_AUTO_TEST_CASE(a_sweep_takes_ranges_and_lists) {
  BOOST_TEST(swept_values(*this, "n=256..1500") == "n 256 512 1024 1500 ");
  BOOST_TEST(swept_values(*this, "n=0..2,1KiB..1MiB:x32") == "n 0 1 2 1024 32768 1048576 ");
  BOOST_TEST(swept_values(*this, "n=-2..3:+2") == "n -2 0 2 3 ");
  BOOST_TEST(swept_values(*this, "t=0.5us..2us") == "t 500000 1000000 2000000 ");
}

BOOST_AUTO_TEST_CASE(a_bad_sweep_is_refused) {
  const std::map<std::string, std::string> causes{
      {"size", "expected PARAM=VALUES"},      {"size=8..2", "runs backwards"},
      {"size=1..9:x1", "at least 2"},         {"size=1..9:3", "+STEP or xFACTOR"},
      {"size=1,,2", "a value is missing"},    {"size=1..1GiB:+1", "more than 10,000 runs"},
      {"sise=1,2", "did you mean 'size'"},    {"size=1 --sweep size=2", "swept twice"},
      {"size=1 --timeline t.json", "one run"}};
  for (const auto& [sweep, cause] : causes) CHECK_CONTAINS(run(2, run_pings + "--sweep " + sweep).err, cause);
}

BOOST_AUTO_TEST_CASE(a_sweep_holds_the_results_of_single_runs) {
  const std::string sweep = run_pings + "--sweep size=8,4KiB --sweep inline=0,32 --json - --jobs ";
  const Ran parallel = run(0, sweep + "3");
  BOOST_TEST(parallel.out == run(0, sweep + "1").out);
  const files::Json results = parallel.json().at("results");
  BOOST_REQUIRE_EQUAL(results.size(), 4U);
  BOOST_TEST(files::json_text(results[2]) ==
             run(0, run_pings + "--set size=4KiB --set inline=0 --json -").out);
}

BOOST_AUTO_TEST_CASE(a_latency_is_marked_where_only_bandwidth_was_fitted) {
  const std::string pings = run_pings + "--profile cx7-roce400 ";
  const Ran ran = run(0, pings + "--json -");
  CHECK_CONTAINS(ran.json().at("measures").at("write").at("undetermined").dump(), "\"latency_ns\"");
  CHECK_CONTAINS(ran.err, " us*");
  CHECK_CONTAINS(ran.err, "profile cx7-roce400 leaves undetermined");
  const Ran sweep = run(0, pings + "--sweep size=8 --csv -");
  CHECK_CONTAINS(sweep.err, " us*");
  CHECK_CONTAINS(lines_of(sweep.out).at(1), " latency_ns ");

  write("ib_write_lat.csv", "size,us\n2,1.5\n");
  write("simulated.json", ran.out);
  for (const char* operands : {"--profile cx7-roce400", "simulated.json"}) {
    const Ran compared = run(0, std::string("verbcheck compare --json - ib_write_lat.csv ") + operands);
    BOOST_TEST(compared.json().at("rows").at(0).at("undetermined").get<bool>());
  }
}

BOOST_AUTO_TEST_CASE(only_what_the_fitted_rows_leave_open_is_marked) {
  const std::tuple<std::string, std::string, bool> cases[] = {
      {"rc", "write-lat.yaml", false},
      {"cx7-roce400", "write-bw.yaml --set size=1MiB", false},
      {"cx3-qdr", "write-lat.yaml", false},
      {"cx3-qdr", "read-lat.yaml", false},
      {"cx6-hdr200", "write-lat.yaml", false},
      {"cx6-hdr200", "read-lat.yaml", true},
      {"cx6-hdr200", "write-bw.yaml --set size=8", false},
      {"cx6-hdr200", "write-bw.yaml --set size=8 --set post_list=20", true},
      {"cx5-roce100", "write-bw.yaml --set size=8", true}};
  for (const auto& [profile, scenario, is_marked] : cases) {
    const std::string command =
        "verbcheck run --set iterations=200 --profile " + profile + " scenarios/benchmarks/" + scenario;
    BOOST_TEST((run(0, command).out.find('*') != std::string::npos) == is_marked, command);
  }
}

BOOST_AUTO_TEST_CASE(no_part_is_blamed_for_a_rate_that_the_fit_could_not_tell) {
  const auto blamed = [&](const std::string& profile) {
    const std::string incast = "verbcheck run scenarios/benchmarks/incast.yaml --json - --profile ";
    return run(0, incast + profile).json().at("bottleneck").at("kind").get<std::string>();
  };
  BOOST_TEST(blamed("cx6dx-roce100") == "incast");
  const std::string text =
      run(0, "verbcheck run scenarios/benchmarks/incast.yaml --profile cx6dx-roce100").out;
  BOOST_TEST(text.find("\n  incast on") < text.find("\n  PCIe"));
  CHECK_CONTAINS(text, "(tied)");
  BOOST_TEST(blamed("cx7-roce400") == "undetermined");
  write("narrow.yaml", "version: 1\nextends: rc\ncosts: {pcie_bandwidth: 60Gb/s}\n");
  BOOST_TEST(blamed("narrow.yaml") == "pcie");
}

BOOST_AUTO_TEST_CASE(what_a_run_would_ignore_in_a_platform_file_is_refused) {
  write("two.yaml",
        "version: 1\nnetwork: {platform: net.xml}\nnodes: {a: {}, b: {}}\nthreads: {t: {node: a, steps: "
        "[compute: 1us]}}\n");
  const auto platform = [&](const std::string& of_link, const std::string& in_zone) {
    write("net.xml", R"(<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="it's state_file" routing="Full"><host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>
<link id="l" bandwidth="1GBps" latency="1us" )" +
                         of_link + "/>" + in_zone +
                         R"(<route src="a" dst="b"><link_ctn id="l"/></route></zone></platform>)");
    return "verbcheck run two.yaml";
  };
  run(0, platform("state_file=''", "<!-- it's no <trace> -->"));
  for (const std::string name : {"state_file", "bandwidth_file", "latency_file"})
    CHECK_CONTAINS(run(2, platform(name + " = 'x'", "")).err, "net.xml:3:46: " + name + " is not supported");
  CHECK_CONTAINS(run(2, platform("", "<trace id='t' periodicity='1'>0 1</trace>")).err,
                 "<trace> is not supported");
}

BOOST_AUTO_TEST_CASE(a_sweep_fails_if_one_run_does) {
  swept_values(*this, "n=1");
  const Ran ran = run(1, "verbcheck run p.yaml --sweep n=76..78:+1");
  CHECK_CONTAINS(ran.out, "FAILS: assertion at line 4");
  CHECK_CONTAINS(ran.out, "--set n=77");
}

BOOST_AUTO_TEST_CASE(the_same_seed_gives_the_same_bytes) {
  write("shaky.yaml", "version: 1\nextends: rc\ncosts: {jitter: 0.3}\n");
  const std::string incast =
      "verbcheck run scenarios/benchmarks/incast.yaml --set iterations=30 --set depth=1 --profile shaky.yaml";
  const auto outputs = [&](const std::string& seed) {
    const Ran ran = run(0, incast + " --timeline t.json --json r.json --seed " + seed);
    return std::vector{ran.out + read("r.json"), read("t.json")};
  };
  const std::vector<std::string> first = outputs("3");
  BOOST_TEST((first == outputs("3")));
  BOOST_TEST((first.back() != outputs("4").back()));
}

BOOST_AUTO_TEST_CASE(a_timeline_closes_every_request_and_never_overlaps_steps) {
  std::map<std::string, int> phases;
  std::map<std::int64_t, double> thread_ends;
  for (const files::Json& event : files::Json(run(0, run_pings + "--timeline -").json().at("traceEvents"))) {
    const std::string phase = event.at("ph").get<std::string>();
    ++phases[phase];
    if (phase != "X") continue;
    double& end = thread_ends[event.at("tid").get<std::int64_t>()];
    BOOST_TEST(event.at("ts").get<double>() >= end - 1e-9);
    end = event.at("ts").get<double>() + event.at("dur").get<double>();
  }
  BOOST_TEST(phases["b"] == 10);
  BOOST_TEST(phases["e"] == 10);
  BOOST_TEST(thread_ends.size() == 2U);
}

BOOST_AUTO_TEST_CASE(usage_lists_everything_on_request) {
  const std::string incast = "verbcheck run scenarios/benchmarks/incast.yaml --set iterations=20";
  const Ran brief = run(0, incast);
  CHECK_CONTAINS(brief.out, "Bottleneck: incast on the link to server");
  BOOST_TEST(lines_after(brief.out, "thread writer").size() == 1U);
  BOOST_TEST(lines_after(run(0, incast + " --usage").out, "thread writer").size() == 8U);
}

BOOST_AUTO_TEST_CASE(a_straggler_shows_in_the_text_the_json_and_the_page) {
  write("<b>.yaml",
        "version: 1\nnodes: {a: {}}\nthreads: {w: {count: 1000, as: k, node: a, steps: [{measure: work, do: "
        "[compute: 9us if k == 617 else 1us]}]}}\n");
  const Ran ran = run(0, "verbcheck run '<b>.yaml' --json result.json --html page.html");
  CHECK_CONTAINS(ran.out, "9 us  w(617)");
  const auto members = run(0, "cat result.json").json().at("measures").at("work").at("members");
  BOOST_REQUIRE_EQUAL(members.size(), 1000U);
  BOOST_TEST(members[617].at("thread") == "w(617)");
  BOOST_TEST(members[617].at("latency_ns").get<double>() == 9000);
  CHECK_CONTAINS(read("page.html"), "<title>w(617): 9 us</title>");
  CHECK_CONTAINS(read("page.html"), "<h1>&lt;b&gt;.yaml: pass");
  BOOST_TEST(read("page.html").size() < 50'000U);
}

BOOST_AUTO_TEST_CASE(the_page_of_a_run_has_its_times_and_that_of_a_violation_its_steps) {
  run(0, "verbcheck run scenarios/benchmarks/incast.yaml --set iterations=20 --html page.html");
  for (const char* part :
       {"Bottleneck: <b>incast on the link to server", "Throughput over time", "100 Gb/s", "longest queue"})
    CHECK_CONTAINS(read("page.html"), part);
  write("bad.yaml", "version: 1\nnodes: {a: {}}\nthreads: {w: {node: a, steps: [assert: 1 == 2]}}\n");
  run(1, "verbcheck run bad.yaml --html page.html");
  CHECK_CONTAINS(read("page.html"), "class=\"lane\"");
}

BOOST_AUTO_TEST_CASE(the_page_of_a_sweep_has_a_curve_for_each_value_of_the_other_parameter) {
  run(0, run_pings + "--sweep warmup=0,1 --sweep size=1KiB,2KiB,4KiB --html page.html");
  for (const char* part : {"&#9679; warmup=1", "<title>size=2KiB: ", "Bandwidth", "All runs"})
    CHECK_CONTAINS(read("page.html"), part);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
