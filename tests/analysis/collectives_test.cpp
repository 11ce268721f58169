// Reading nccl-tests, IMB, and OSU's collectives and one-sided tests.
#include <boost/test/unit_test.hpp>
#include <fmt/core.h>

#include "analysis/read/words.hpp"
#include "analysis/reader.hpp"
#include "support/messages.hpp"

namespace verbcheck::analysis {
namespace {

// Two GPUs on each host.
std::string nccl_devices(int ranks) {
  std::string text = "# nThread 1 nGpus 1 minBytes 8 maxBytes 1000000\n# Using devices\n";
  for (int rank = 0; rank < ranks; ++rank)
    text +=
        fmt::format("#  Rank {} Group 0 Pid 7 on gpu{} device {} [0x07] A100\n", rank, rank / 2, rank % 2);
  return text;
}

const std::string nccl_table =
    "#       size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
    "#        (B) (elements) (us) (GB/s) (GB/s) (us) (GB/s) (GB/s)\n"
    "gpu0:7:7 [0] NCCL INFO Connected all rings\n"
    "     1000000 250000 float sum -1 100.0 10.00 15.00 0 99.0 10.10 15.15 N/A\n";

std::string imb_table(const std::string& name, const std::string& ranks) {
  return "# Benchmarking " + name + "\n# #processes = " + ranks +
         "\n#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 1024 1000 10.00 14.00 12.00\n"
         " 4194304 out-of-mem.; needed X= 1.755 GB\n";
}

Sweep first_sweep(const std::string& name, const std::string& text, const Hints& hints = {}) {
  return read_measurements({name, text}, hints).sweeps.at(0);
}

std::string why_refused(const std::string& name, const std::string& text) {
  return tests::error_of([&] { first_sweep(name, text); });
}

BOOST_AUTO_TEST_SUITE(collectives)

BOOST_AUTO_TEST_CASE(nccl_tests_tell_their_ranks_and_nodes) {
  const std::string old_table =
      "#       size count type redop time algbw busbw error time algbw busbw error\n"
      "     1000000 250000 float sum 100.0 10.00 15.00 2e-07 99.0 10.10 15.15 2e-07\n";
  const std::pair<std::string, std::string> files[] = {
      {"log", "# Collective test starting: all_reduce_perf\n" + nccl_devices(4) + nccl_table},
      {"log", "$ mpirun -np 2 ./build/all_reduce_perf -g 2\n" + nccl_devices(4) + old_table},
      {"all_reduce_n9.txt", nccl_devices(4) + nccl_table}};
  for (const auto& [name, text] : files) {
    const Sweep sweep = first_sweep(name, text);
    BOOST_TEST(sweep.title == "all_reduce_perf, 4 ranks on 2 nodes");
    BOOST_TEST(sweep.rows.at(0).size == 1000000U);
    BOOST_TEST(sweep.rows.at(0).value == 100);
    BOOST_TEST(sweep.rows.at(0).parameters.at("nics") == 2);
  }
}

BOOST_AUTO_TEST_CASE(nccls_log_may_cut_a_row) {
  const std::string log = "gpu0:7:7 [0] NCCL INFO Connected all rings\n";
  const Measurements read = read_measurements(
      {"all_reduce.txt", nccl_devices(4) + nccl_table + " 2000000 500000 float sum -1" + log + log +
                             " 200.0 10.00 15.00 0" + log + " 198.0 10.10 15.15 0\n"},
      {});
  BOOST_TEST(read.unread.empty());
  BOOST_TEST_REQUIRE(read.sweeps.size() == 1U);
  BOOST_TEST(read.sweeps[0].rows.at(1).size == 2000000U);
  BOOST_TEST(read.sweeps[0].rows.at(1).value == 200);
}

BOOST_AUTO_TEST_CASE(imbs_empty_collective_sends_nothing_to_compare) {
  const Sweep sweep = first_sweep("n2.txt",
                                  "# Benchmarking Allgather\n# #processes = 4\n"
                                  "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
                                  " 0 1000 0.06 0.08 0.07\n 1024 1000 10.00 14.00 12.00\n");
  BOOST_TEST_REQUIRE(sweep.rows.size() == 1U);
  BOOST_TEST(sweep.rows[0].size == 1024U);
}

BOOST_AUTO_TEST_CASE(bus_bandwidth_gives_away_a_wrong_name_or_a_cut_list_of_devices) {
  BOOST_TEST(
      contains(why_refused("alltoall.txt", nccl_devices(4) + nccl_table), "its bus bandwidth is 120 Gb/s"));
  BOOST_TEST(contains(why_refused("all_reduce.txt", nccl_devices(6) + nccl_table), "number of ranks"));
  BOOST_TEST(contains(why_refused("all_reduce.txt", nccl_devices(2) + nccl_table), "inside one node"));
  BOOST_TEST(
      contains(why_refused("log", nccl_devices(4) + nccl_table), "--benchmark NAME (all_reduce_perf, "));
}

BOOST_AUTO_TEST_CASE(imb_tells_its_ranks_and_a_launcher_or_the_name_its_nodes) {
  const std::string tables = imb_table("Allgather", "8\n# ( 8 additional processes waiting in MPI_Barrier)") +
                             imb_table("Reduce_scatter", "16");
  const std::pair<std::string, std::string> files[] = {
      {"imb_4nodes.out", tables}, {"log", "$ mpirun -ppn 4 IMB-MPI1\n# IMB-MPI1 -npmin 8\n" + tables}};
  for (const auto& [name, text] : files) {
    const Measurements found = read_measurements({name, text});
    BOOST_TEST(found.sweeps.at(0).title == "imb_allgather, 8 ranks on 2 nodes");
    BOOST_TEST(found.sweeps.at(1).title == "imb_reduce_scatter, 16 ranks on 4 nodes");
    BOOST_TEST(found.sweeps.at(0).rows.at(0).value == 12);
    BOOST_TEST(found.sweeps.at(0).rows.at(0).parameters.at("size_is_block") == 1);
  }
  BOOST_TEST(contains(why_refused("log", tables), "give --set nodes=N"));
  BOOST_TEST(contains(why_refused("n2", imb_table("Bcast", "4")), "no scenario for 'imb_bcast'"));
}

BOOST_AUTO_TEST_CASE(imbs_repetitions_are_no_latency) {
  const Sweep pings = first_sweep(
      "log",
      "# Benchmarking PingPong\n# #processes = 2\n#bytes #repetitions t[usec] Mbytes/sec\n8 1000 1.05 7.62\n",
      {find_benchmark("ib_send_lat")});
  BOOST_TEST(pings.title == "imb_pingpong");
  BOOST_TEST(pings.rows.at(0).value == 1.05);
  const Measurements streams =
      read_measurements({"log",
                         "# Benchmarking Uniband\n# #processes = 4\n#bytes #repetitions Mbytes/sec Msg/sec\n"
                         "0 1000 0.00 900000\n1000 1000 1000.00 1000000\n"});
  BOOST_TEST(streams.unread.empty());
  BOOST_TEST(streams.sweeps.at(0).title == "imb_uniband, pairs 2");
  BOOST_TEST(streams.sweeps.at(0).rows.at(0).value == 8);
}

BOOST_AUTO_TEST_CASE(osu_takes_its_ranks_from_the_launcher) {
  const std::string table =
      "# OSU MPI All-to-All Personalized Exchange Latency Test v7.1\n# Size Avg Latency(us)\n4 9.50\n";
  for (const std::string launcher : {"srun -N 4 --ntasks-per-node=2", "mpirun -np 8 -N 2",
                                     "mpirun -n 8 --map-by ppr:2:node", "srun -N4 -n8"})
    BOOST_TEST(first_sweep("log", launcher + " ./osu_alltoall\n" + table).title ==
               "osu_alltoall, 8 ranks on 4 nodes");
  BOOST_TEST(contains(why_refused("log", table), "give --set ranks=N and --set nodes=N"));
}

BOOST_AUTO_TEST_CASE(osus_one_sided_tests_name_another_synchronisation) {
  const Sweep sweep = first_sweep("log",
                                  "# OSU MPI_Put Latency Test v5.8\n# Synchronization: "
                                  "MPI_Win_lock/unlock\n# Size Latency (us)\n1 2.50\n");
  BOOST_TEST(sweep.scenario == "put-lat");
  BOOST_TEST(contains(sweep.caveats.at(0), "MPI_Win_lock/unlock"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::analysis
