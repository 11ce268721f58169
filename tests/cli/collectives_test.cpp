// compare and calibrate on collectives.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

class Collectives : public Shell {
 public:
  // In microseconds. `row` is the benchmark, the ranks, the nodes and the size.
  double predicted(const std::string& row, const std::string& options = "--profile rc") const {
    write("row.csv", "benchmark,ranks,nodes,size,us\n" + row + ",1\n");
    return run(0, "verbcheck compare row.csv --json - " + options)
        .json()
        .at("rows")
        .at(0)
        .at("simulated")
        .get<double>();
  }
};

BOOST_FIXTURE_TEST_SUITE(collectives, Collectives)

BOOST_AUTO_TEST_CASE(two_simulated_nodes_take_as_long_as_all_of_them) {
  for (const std::string scenario : {"all-reduce-ring", "all-gather", "all-to-all", "send-receive"}) {
    const auto time_with = [&](const std::string& settings) {
      const files::Json result =
          run(0, fmt::format(
                     "verbcheck run scenarios/benchmarks/coll-{}.yaml --json - --set on_gpus=1 --set nodes=5 "
                     "--set ranks=10 --set nics=2 {}",
                     scenario, settings))
              .json();
      return result.at("measures").at("collective").at("latency_ns").get<double>();
    };
    BOOST_TEST(time_with("--set simulated_nodes=2 --set simulated_nics=1") == time_with(""),
               boost::test_tools::tolerance(0.01));
  }
}

BOOST_AUTO_TEST_CASE(an_all_reduce_takes_the_faster_of_ring_and_tree) {
  constexpr double microseconds_on_the_wire = 2 * 15.0 / 16 * 64e6 * 8 / 100e3;
  BOOST_TEST(predicted("all_reduce_perf,16,16,64000000") == microseconds_on_the_wire,
             boost::test_tools::tolerance(0.02));
  BOOST_TEST(predicted("all_reduce_perf,16,16,8") < 20);  // A ring has 30 steps of over a microsecond.
}

BOOST_AUTO_TEST_CASE(a_stated_tree_slows_an_all_to_all_unless_it_has_rails) {
  const std::string row = "alltoall_perf,8,4,8000000";
  const std::string tree = "--profile rc --set leaf=4 --set oversubscription=4";
  BOOST_TEST(predicted(row, tree) > 2 * predicted(row));
  BOOST_TEST(predicted(row, tree + " --set rails=yes") == predicted(row));
  BOOST_TEST(predicted(row, "--profile rc --set leaf=2 --set rails=yes") == predicted(row),
             boost::test_tools::tolerance(0.02));
  write("huge.csv", "benchmark,ranks,nodes,size,us\nalltoall_perf,2048,256,8,1\n");
  CHECK_CONTAINS(run(2, "verbcheck compare huge.csv " + tree).err, "would take too long");
}

BOOST_AUTO_TEST_CASE(a_fit_to_two_nodes_predicts_eight) {
  write("known.yaml", "version: 1\ncosts: {link_bandwidth: 170Gb/s, copy_bandwidth: 30Gb/s}\n");
  std::string csv = "benchmark,ranks,nodes,size,us\n";
  for (const std::string row :
       {"imb_allgather,16,2,1048576", "imb_alltoall,16,2,1048576", "imb_alltoall,16,2,65536"})
    csv += fmt::format("{},{}\n", row, predicted(row, "--profile known.yaml"));
  write("two.csv", csv);
  run(0, "verbcheck calibrate two.csv -o fit.yaml");
  for (const std::string row : {"imb_allgather,64,8,2097152", "imb_alltoall,64,8,2097152"})
    BOOST_TEST(predicted(row, "--profile fit.yaml") == predicted(row, "--profile known.yaml"),
               boost::test_tools::tolerance(0.03));
}

BOOST_AUTO_TEST_CASE(every_one_sided_test_has_a_scenario_that_runs) {
  std::string csv = "benchmark,size,us,Gb/s\n";
  for (const char* name : {"put_latency", "get_latency", "fop_latency", "put_bw", "put_bibw", "get_bw"})
    csv += fmt::format("osu_{},8,2,0.3\n", name);
  write("rows.csv", csv);
  BOOST_TEST(run(0, "verbcheck compare --profile rc rows.csv --json -").json().at("rows").size() == 6U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
