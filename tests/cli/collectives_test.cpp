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

  // `settings` are NAME=VALUE, with spaces between them.
  files::Json simulated(const std::string& scenario, const std::string& settings,
                        const std::string& profile = "rc") const {
    return run(0, fmt::format("verbcheck run scenarios/benchmarks/coll-{}.yaml --profile {} --json - "
                              "$(printf ' --set %s' {})",
                              scenario, profile, settings))
        .json()
        .at("measures")
        .at("collective");
  }

  double microseconds(const std::string& scenario, const std::string& settings,
                      const std::string& profile = "rc") const {
    return simulated(scenario, settings, profile).at("latency_ns").get<double>() / 1000;
  }
};

BOOST_FIXTURE_TEST_SUITE(collectives, Collectives)

BOOST_AUTO_TEST_CASE(two_simulated_nodes_take_as_long_as_all_of_them) {
  for (const std::string scenario : {"all-reduce-ring", "all-gather", "all-to-all", "send-receive"}) {
    const std::string job = "on_gpus=1 nodes=5 ranks=10 nics=2";
    BOOST_TEST(
        microseconds(scenario, job + " simulated_nodes=2 simulated_nics=1") == microseconds(scenario, job),
        boost::test_tools::tolerance(0.01));
  }
}

BOOST_AUTO_TEST_CASE(run_takes_the_same_costs_from_the_profile_as_compare) {
  write("own.yaml",
        "version: 1\ncosts: {copy_bandwidth: 14.18Gb/s, nvlink_bandwidth: 300Gb/s, rendezvous: 3us, post: "
        "400ns, "
        "eager_limit: 2KiB}\n");
  const std::string job = "nodes=2 ranks=16 ";
  for (const auto& [row, scenario, settings] :
       {std::tuple("imb_allgather,16,2,1048576", "all-gather", "size_is_block=1 size=1MiB"),
        std::tuple("imb_allgather,16,2,4096", "all-gather", "size_is_block=1 size=4KiB"),
        std::tuple("imb_allgather,16,2,2048", "all-gather", "size_is_block=1 size=2KiB"),
        std::tuple("imb_sendrecv,16,2,4096", "send-receive", "size=4KiB"),
        std::tuple("all_gather_perf,16,2,67108864", "all-gather", "on_gpus=1 nics=8 size=64MiB")}) {
    BOOST_TEST(microseconds(scenario, job + settings, "own.yaml") == predicted(row, "--profile own.yaml"),
               boost::test_tools::tolerance(0.001));
  }
  BOOST_TEST(microseconds("all-to-all", "on_gpus=1 nodes=8 ranks=32 nics=4 size=64KiB") ==
                 predicted("alltoall_perf,32,8,65536"),
             boost::test_tools::tolerance(0.001));
}

BOOST_AUTO_TEST_CASE(a_tree_with_full_bisection_is_as_fast_as_one_switch) {
  const std::string job = "on_gpus=1 nodes=16 size=256MiB ";
  BOOST_TEST(microseconds("all-to-all", job + "leaf=8") == microseconds("all-to-all", job),
             boost::test_tools::tolerance(0.02));
}

BOOST_AUTO_TEST_CASE(ranks_that_do_not_fill_their_nodes_give_no_figure) {
  for (const std::string ranks : {"2", "8"}) {
    CHECK_CONTAINS(
        run(1, "verbcheck run scenarios/benchmarks/coll-all-gather.yaml --set nodes=3 --set ranks=" + ranks)
            .out,
        "ranks_are_a_multiple_of_nodes");
  }
}

BOOST_AUTO_TEST_CASE(nvlink_is_fitted_where_ranks_share_a_node_and_otherwise_marked) {
  write("known.yaml",
        "version: 1\ncosts: {link_bandwidth: 400Gb/s, pcie_bandwidth: 450Gb/s, gpu_bandwidth: 450Gb/s, "
        "nvlink_bandwidth: 2800Gb/s}\n");
  const std::string titles = "benchmark,ranks,nodes,size,us\n";
  const auto fit = [&](const std::string& job, const std::string& name) {
    std::string csv = titles;
    for (const std::string& row : {job + ",268435456", job + ",1073741824", job + ",4294967296"})
      csv += fmt::format("{},{}\n", row, predicted(row, "--profile known.yaml"));
    write("two.csv", csv);
    run(0, "verbcheck calibrate two.csv --link 400Gb/s -o " + name);
  };
  fit("all_gather_perf,16,2", "eight.yaml");
  const std::string row = "all_gather_perf,64,8,1073741824";
  BOOST_TEST(predicted(row, "--profile eight.yaml") == predicted(row, "--profile known.yaml"),
             boost::test_tools::tolerance(0.03));

  fit("all_gather_perf,2,2", "one.yaml");
  write("row.csv", titles + row + ",1\n");
  BOOST_TEST(run(0, "verbcheck compare row.csv --profile one.yaml --json -")
                 .json()
                 .at("rows")
                 .at(0)
                 .contains("undetermined"));
  BOOST_TEST(simulated("all-gather", "on_gpus=1 nodes=2 ranks=16 nics=8 size=1GiB", "one.yaml")
                 .contains("undetermined"));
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
  CHECK_CONTAINS(run(0, "verbcheck calibrate two.csv -o fit.yaml").out, "also stands for the library's work");
  for (const std::string row : {"imb_allgather,64,8,2097152", "imb_alltoall,64,8,2097152"})
    BOOST_TEST(predicted(row, "--profile fit.yaml") == predicted(row, "--profile known.yaml"),
               boost::test_tools::tolerance(0.03));

  run(0, "head -n 2 two.csv >cut.csv");
  const auto standing = [&](const std::string& operands) {
    const files::Json json = run(0, "verbcheck compare --json - " + operands).json();
    return json.at("rows").at(0).at("standing").get<std::string>();
  };
  BOOST_TEST(standing("--profile fit.yaml cut.csv --set leaf=32") == "fitted");
  BOOST_TEST(standing("--profile fit.yaml cut.csv --set leaf=1") == "fitted");  // This changes its time.
  run(0, "sed 's/, measured: [^}]*//' fit.yaml >older.yaml && ! cmp -s fit.yaml older.yaml");
  BOOST_TEST(standing("--profile older.yaml cut.csv --set leaf=32") == "fitted");
  write("again.csv", "benchmark,ranks,nodes,size,us\nimb_allgather,16,2,1048576,1234\n");
  BOOST_TEST(standing("--profile fit.yaml again.csv") == "predicted");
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
