// compare and calibrate, with the real simulator.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

using files::Json;

constexpr const char* known_profile = R"(version: 1
costs: {post: 170 ns, doorbell: 40 ns, hop_latency: 310 ns, dma_read: 830 ns, dma_write: 150 ns, message_gap: 45 ns,
        inline_bandwidth: 9 Gb/s, buffering_bandwidth: 25 Gb/s, link_bandwidth: 173 Gb/s, eager_limit: 32 KiB,
        copy_bandwidth: 60 Gb/s, rendezvous: 2 us}
)";

class Cluster : public Shell {
 public:
  Cluster() { write("known.yaml", known_profile); }

  void measure(const std::string& scenario, const std::string& options, const std::string& output) {
    run(0, fmt::format("verbcheck run scenarios/benchmarks/{}.yaml --profile known.yaml {} --json {}",
                       scenario, options, output));
  }

  double figure(const std::string& scenario, const std::string& options, const std::string& key) {
    measure(scenario, options, "figure.json");
    return files::parse_json({"figure", read("figure.json")}).at("measures").front().at(key).get<double>();
  }

  // What the known profile gives for a benchmark, as a CSV file.
  void imitate(const std::string& benchmark, const std::string& output) {
    std::string blank = "size,latency_us\n";
    for (int size = 2; size <= 4 << 20; size *= 2) blank += fmt::format("{},1\n", size);
    write("blank.csv", blank);
    std::string csv = "benchmark,size,latency_us\n";
    const Json json =
        run(0, "verbcheck compare --profile known.yaml blank.csv --json - --benchmark " + benchmark).json();
    for (const Json& row : json.at("rows")) {
      csv += fmt::format("{},{},{}\n", benchmark, row.at("size").get<std::int64_t>(),
                         row.at("simulated").get<double>());
    }
    write(output, csv);
  }
};

double error_in(const Json& json, const std::string& rows, const std::string& statistic) {
  return json.at("errors").at(rows).at(statistic).get<double>();
}

std::map<std::string, double> determined_in(const Json& json) {
  std::map<std::string, double> values;
  for (const char* list : {"figures", "costs"}) {
    for (const Json& value : json.at(list)) {
      if (value.at("determined").get<bool>())
        values[value.at("name").get<std::string>()] = value.at("value").get<double>();
    }
  }
  return values;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(calibration, Cluster)

BOOST_AUTO_TEST_CASE(a_known_profile_is_recovered_from_its_own_output) {
  measure("write-lat", "--sweep size=2..4MiB --set inline=220 --set iterations=20", "lat.json");
  measure("write-bw", "--sweep size=2..4MiB --set iterations=1000", "bw.json");
  const Json fit = run(0, "verbcheck calibrate lat.json bw.json -o fit.yaml --json -").json();
  BOOST_TEST(error_in(fit, "fitted", "max") < 0.01);

  const std::map<std::string, double> truth{
      {"bandwidth", figure("write-bw", "--set size=8MiB --set iterations=500", "bandwidth_gbps")},
      {"message_rate", figure("write-bw", "--set size=8", "messages_per_second") / 1e6},
      {"base_latency", figure("write-lat", "--set size=8", "latency_ns") / 1e3},
      {"dma_read", 830},
      {"inline_bandwidth", 9},
      {"message_gap", 45}};
  const std::map<std::string, double> determined = determined_in(fit);
  for (const char* name : {"bandwidth", "message_rate", "base_latency", "dma_read"})
    BOOST_TEST(determined.contains(name), name);
  for (const auto& [name, value] : determined) {
    BOOST_TEST_REQUIRE(truth.contains(name), name << " cannot be told from these rows");
    BOOST_TEST(std::abs(value / truth.at(name) - 1) < 0.02, name << " is " << value);
  }
  CHECK_CONTAINS(read("fit.yaml"), "undetermined");
}

// The rows were worked out from the stages in docs/timing.md, and not by the simulator.
BOOST_AUTO_TEST_CASE(the_simulator_gives_the_synthetic_measurements) {
  for (const std::string file : {"synthetic.yaml", "synthetic.csv"})
    write(file, content_of("tests/cli/samples/" + file));
  const Json json = run(0, "verbcheck compare --profile synthetic.yaml synthetic.csv --json -").json();
  BOOST_TEST(json.at("rows").size() == 32U);
  for (const Json& row : json.at("rows"))
    BOOST_TEST(std::abs(row.at("error").get<double>()) < 0.01, row.dump());
}

BOOST_AUTO_TEST_CASE(shortened_runs_give_the_rate_of_whole_ones) {
  const std::pair<const char*, const char*> runs[] = {{"write-bw", "--set qps=12 --set iterations=1000"},
                                                      {"write-bw", "--set depth=4 --set cq_mod=1"},
                                                      {"write-bw", "--set post_list=16 --set cq_mod=16"},
                                                      {"read-bw", "--set max_reads=4"},
                                                      {"send-bw", "--set bidirectional=1"},
                                                      {"osu-bw", "--set pairs=2 --set iterations=1280"},
                                                      {"fabtests-rma-bw", "--set iterations=2000"},
                                                      {"ucx-bw", "--set iterations=2000"}};
  for (const auto& [scenario, options] : runs) {
    measure(scenario, std::string("--sweep size=64,4KiB,64KiB ") + options, "whole.json");
    run(0, "verbcheck compare --profile known.yaml whole.json --tolerance 1%");
  }
}

BOOST_AUTO_TEST_CASE(a_device_a_thousand_times_slower_is_fitted_too) {
  write("known.yaml",
        "version: 1\ncosts: {post: 90 us, doorbell: 200 us, hop_latency: 30 us, link_bandwidth: 90 Mb/s}\n");
  measure("read-lat", "--sweep size=64..64KiB --set iterations=5", "lat.json");
  measure("write-bw", "--sweep size=64..64KiB --set iterations=50", "bw.json");
  const Json fit = run(0, "verbcheck calibrate lat.json bw.json -o fit.yaml --json -").json();
  BOOST_TEST(error_in(fit, "fitted", "p90") < 0.02);
}

BOOST_AUTO_TEST_CASE(the_switch_to_rendezvous_is_found) {
  imitate("osu_latency", "osu.csv");
  const Json fit = run(0, "verbcheck calibrate osu.csv -o fit.yaml --json -").json();
  BOOST_TEST(fit.at("eager_limit").at("at_least") == 32768);
  BOOST_TEST(error_in(fit, "fitted", "max") < 0.01);
}

BOOST_AUTO_TEST_CASE(an_outlier_does_not_pull_the_fit_and_latency_alone_leaves_the_rate_open) {
  imitate("ib_write_lat", "lat.csv");
  run(0, "awk -F, -v OFS=, '$2 == 16 || $2 == 1048576 {$3 *= 3} 1' lat.csv > noisy.csv");
  const Json fit = run(0, "verbcheck calibrate noisy.csv -o fit.yaml --json -").json();
  run(0, "verbcheck compare --profile fit.yaml lat.csv --tolerance 1%");
  BOOST_TEST(!determined_in(fit).contains("message_rate"));
}

BOOST_AUTO_TEST_CASE(fitted_rows_are_never_shown_as_predictions) {
  imitate("ib_write_lat", "lat.csv");
  imitate("ib_read_lat", "read.csv");
  run(0, "verbcheck calibrate lat.csv --hold-out even -o fit.yaml");
  const auto fitted_in = [&](const std::string& file) {
    return run(0, "verbcheck compare --profile fit.yaml --json - " + file)
        .json()
        .at("errors")
        .at("fitted")
        .at("rows")
        .get<std::int64_t>();
  };
  run(0, "sed 's/$/\\r/' lat.csv > renamed.csv; head -n 5 lat.csv > cut.csv");
  BOOST_TEST(fitted_in("renamed.csv") == 11);
  BOOST_TEST(fitted_in("cut.csv") == 2);
  BOOST_TEST(fitted_in("read.csv") == 0);
}

BOOST_AUTO_TEST_CASE(a_fit_to_ethernet_is_a_profile_of_roce) {
  write("one.csv", "benchmark,size,us\nib_read_lat,8,3\n");
  const auto fitted = [&](const std::string& options) {
    return run(0, "verbcheck calibrate one.csv -o - --set link_layer=" + options).out;
  };
  CHECK_CONTAINS(fitted("ethernet"), "\nlink: roce\n");
  CHECK_CONTAINS(fitted("infiniband --profile cx5-roce100"), "\nlink: infiniband\n");
  BOOST_TEST(!contains(fitted("ethernet --profile intel-e810-iwarp"), "\nlink: "));
}

BOOST_AUTO_TEST_CASE(a_known_link_leaves_a_lower_ceiling_to_pcie) {
  imitate("ib_write_lat", "lat.csv");
  const Json fit = run(0, "verbcheck calibrate lat.csv --link 400Gb/s -o fit.yaml --json -").json();
  BOOST_TEST(fit.at("rows").back().at("bottleneck") != "sender-link");
  CHECK_CONTAINS(read("fit.yaml"), "400 Gb/s");
  CHECK_CONTAINS(run(2, "verbcheck calibrate lat.csv --link 100Gb/s -o fit.yaml").err,
                 "but the link has 100 Gb/s");
}

BOOST_AUTO_TEST_CASE(a_tolerance_is_a_gate_with_junit) {
  imitate("ib_write_lat", "a<b.csv");
  run(0, "verbcheck compare --profile rc 'a<b.csv'");
  run(1, "verbcheck compare --profile rc 'a<b.csv' --tolerance 5% --junit out.xml");
  CHECK_CONTAINS(read("out.xml"), "classname=\"a&lt;b.csv\"");
  CHECK_CONTAINS(read("out.xml"), "<failure");
  CHECK_CONTAINS(run(2, "verbcheck compare --profile rc 'a<b.csv' --tolerance 5").err, "write 5%");
  run(2, "verbcheck calibrate 'a<b.csv' -o 'a<b.csv'");
}

BOOST_AUTO_TEST_CASE(what_a_device_cannot_run_is_refused_at_its_row) {
  write("atomic.csv", "benchmark,size,latency_us\nib_atomic_lat,8,2.5\n");
  CHECK_CONTAINS(run(2, "verbcheck compare --profile efa atomic.csv").err, "atomic.csv:2");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
