// Nodes, links, faults and times under exec.
#include <boost/test/unit_test.hpp>

#include <filesystem>

#include "shell.hpp"

namespace verbcheck::tests {
namespace {

const std::string quickly = "--no-shrink --time-limit 100s ";

}  // namespace

BOOST_AUTO_TEST_SUITE(cluster)

BOOST_FIXTURE_TEST_CASE(a_broken_failover_is_traced_to_the_link, Shell) {
  const std::string options = "--nodes 2 --nics 2 --repeat 30 --time-limit 100s --json - --fault link-down ";
  BOOST_TEST(exec(options + "-- striped_transfer buggy") == 10, err);
  BOOST_TEST(json().at("causes").at(0).at("kind") == "link-down");
  BOOST_TEST(exec(options + "--fault port-flap --fault lost-ack --link roce -- striped_transfer fixed") == 0,
             err);
}

BOOST_FIXTURE_TEST_CASE(a_fault_of_a_link_spares_a_single_nic, Shell) {
  BOOST_TEST(exec(quickly + "--fault port-flap --repeat 10 -- port_flap buggy") == 0, err);
  BOOST_TEST(says("--fault port-flap cannot happen"), err);
}

BOOST_FIXTURE_TEST_CASE(a_failed_call_and_a_dead_peer_are_named, Shell) {
  for (const std::string kind : {"failed-call", "dead-peer"}) {
    BOOST_TEST(exec("--repeat 20 --time-limit 100s --json - --fault " + kind + " -- port_flap fixed") != 0,
               err);
    BOOST_TEST(json().at("causes").at(0).at("kind") == kind);
  }
}

BOOST_FIXTURE_TEST_CASE(each_port_has_addresses_of_its_own, Shell) {
  const std::string both = " -- sh -c 'ibv_devinfo -v; ibv_devinfo -v' | tr -d '\\t'";
  BOOST_TEST(exec(quickly + "--nodes 2 --nics 2" + both) == 0, err);
  for (const char* line : {"hca_id:verbcheck1\n", "port_lid:1\n", "port_lid:4\n"})
    BOOST_TEST(out.find(line) != std::string::npos, line);
  BOOST_TEST(exec(quickly + "--nodes 2 --link roce" + both) == 0, err);
  for (const char* line : {"link_layer:Ethernet", "::ffff:10.0.0.1, RoCE v2", "::ffff:10.0.0.2, RoCE v2"})
    BOOST_TEST(out.find(line) != std::string::npos, line);
}

// The verbs backend yields while it waits for the last byte.
BOOST_FIXTURE_TEST_CASE(a_ping_pong_that_yields_measures_the_simulated_latency, Shell) {
  const std::string scenario =
      files::shell_word(std::filesystem::absolute("scenarios/benchmarks/write-lat.yaml").string());
  const std::string command = program + " run " + scenario + " --set iterations=40 --json -";
  const auto latency = [&] { return json().at("measures").at("write").at("latency_p50_ns").get<double>(); };
  BOOST_TEST_REQUIRE(run(command) == 0, err);
  const double simulated = latency();
  BOOST_TEST_REQUIRE(exec(quickly + "--friendly --nics 2 -- " + command +
                          " --backend verbs --device verbcheck0,verbcheck1") == 0,
                     err);
  BOOST_TEST(latency() == simulated, 5.0 % boost::test_tools::tolerance());
}

// Here each end's own completion comes after the other has got its message.
BOOST_FIXTURE_TEST_CASE(a_ping_pong_of_sends_measures_the_simulated_latency, Shell) {
  const std::string end = "ib_send_lat -F -s 64 -n 50 -p 29876";
  BOOST_TEST_REQUIRE(
      exec(quickly + fmt::format("--friendly --nodes 2 --profile cx5-roce100 -- sh -c "
                                 "'{0} >/dev/null & sleep 1; {0} 127.0.0.1 >latency.txt && wait $!'",
                                 end)) == 0,
      err);
  BOOST_TEST_REQUIRE(run(program + " compare --profile cx5-roce100 latency.txt --json -") == 0, err);
  BOOST_TEST(json().at("errors").at("all").at("max").get<double>() < 0.05);
}

BOOST_FIXTURE_TEST_CASE(a_file_gives_the_network_and_the_trace_keeps_it, Shell) {
  const auto time_with = [&](const std::string& latency) {
    write("cluster.yaml", "version: 1\nnodes: {host: {count: 2}}\nnetwork: {latency: " + latency + "}\n");
    BOOST_TEST(
        exec(quickly + "--friendly --cluster cluster.yaml --trace t.json --timeline line.json --json - "
                       "-- port_flap fixed") == 0,
        err);
    return json().at("time_ns").get<double>();
  };
  const double shorter = time_with("1ms");
  const double longer = time_with("2ms");
  // 32 requests in turn, each over two links there and back.
  BOOST_TEST(longer - shorter == 32 * 4e6, 5.0 % boost::test_tools::tolerance());
  BOOST_TEST((contains(read("line.json"), "host(1)") && contains(read("line.json"), "write 1 KiB")));
  BOOST_TEST(run("rm cluster.yaml; " + program + " replay t.json --json -") == 0, err);
  BOOST_TEST(json().at("time_ns").get<double>() == longer);
  BOOST_TEST(exec("--cluster t.json -- true") == 2);
}

BOOST_FIXTURE_TEST_CASE(a_request_in_freed_memory_is_reported_under_address_sanitizer, Shell) {
  for (const std::string way : {"sends_from_freed_memory", "writes_into_freed_memory"}) {
    BOOST_TEST_REQUIRE(exec(quickly + "--json - -- with_address " + way) == 1, err);
    BOOST_TEST(violation().at("kind") == "buffer-in-use");
    BOOST_TEST(violation().at("line").get<std::int64_t>() == blamed_line("sanitized"));
    BOOST_TEST(says("has been freed"), err);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
