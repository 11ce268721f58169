// Bottlenecks, high-water marks and topologies.
#include "support/messages.hpp"
#include "support/scratch.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

using model::Costs;

std::string bottleneck(const std::string& name, const std::vector<std::string>& settings,
                       const Costs& costs = {}) {
  const model::Bottleneck found = timed(benchmark(name, settings), costs).usage.bottleneck;
  return std::string(name_of(found.kind)) + ": " + found.name;
}

// One empty WRITE from the first node to node `to`, there and back.
double round_trip(const std::string& network, int nodes, int to) {
  const auto scenario = scenario_of("params: {n: 2, to: 1}\nnetwork: " + network + R"(
nodes: {host: {count: n, buffers: {x: 8}}}
connections: {link: {between: [host(0), host(to)]}}
threads: {t: {node: host(0), steps: [{write: {qp: link, remote: x}}, {poll: link.send}]}}
)",
                                    {"n=" + std::to_string(nodes), "to=" + std::to_string(to)});
  return timed(scenario, only({})).result.time.count();
}

std::string refusal(const std::string& network, int nodes = 2) {
  return error_of([&] { round_trip(network, nodes, 1); });
}

std::string platform(const std::string& body, const std::string& routing = "Full") {
  return "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM \"https://simgrid.org/simgrid.dtd\">\n"
         "<platform version=\"4.1\"><zone id=\"z\" routing=\"" +
         routing +
         "\">\n"
         "<host id=\"n9\" speed=\"1Gf\"/><host id=\"n10\" speed=\"1Gf\"/><host id=\"n11\" speed=\"1Gf\"/>\n"
         "<link id=\"l\" bandwidth=\"1GBps\" latency=\"3us\"/>\n" +
         body + "</zone></platform>\n";
}

}  // namespace

BOOST_AUTO_TEST_SUITE(usage)

BOOST_AUTO_TEST_CASE(each_bottleneck_is_named) {
  const std::string few = "iterations=1000";
  BOOST_TEST(bottleneck("write-bw", {few, "size=8"}) == "thread: thread streamer(0)");
  BOOST_TEST(bottleneck("write-bw", {"iterations=100", "size=64"}) == "thread: thread streamer(0)");
  BOOST_TEST(bottleneck("write-bw", {few, "size=8", "cq_mod=8"}, {.nic_request = 400}) ==
             "nic: NIC send engine of host(0)");
  BOOST_TEST(bottleneck("atomic-bw", {few}) == "nic: NIC receive engine of host(1)");
  BOOST_TEST(bottleneck("write-bw", {few}, {.message_gap = 3000}) ==
             "queue-pair: NIC's pace for queue pair host(0).lane(0)");
  BOOST_TEST(bottleneck("write-bw", {few}, {.pcie_bandwidth = 63}) == "pcie: PCIe to NIC 0 of host(0)");
  BOOST_TEST(bottleneck("write-bw", {few}, {.memory_bandwidth = 50}) ==
             "memory: memory of socket 0 of host(0)");
  BOOST_TEST(bottleneck("write-bw", {few, "size=4KiB", "depth=4", "cq_mod=1"}) ==
             "window: window of host(0).lane(0)");
  BOOST_TEST(bottleneck("read-bw", {few, "size=4KiB", "max_reads=2"}) == "window: window of host(0).lane(0)");
  BOOST_TEST(bottleneck("write-bw", {few}) == "sender-link: sender's link of host(0)");
  BOOST_TEST(bottleneck("write-bw", {few}, {.message_gap = 20}) == "sender-link: sender's link of host(0)");
  BOOST_TEST(bottleneck("incast", {"iterations=100"}) == "incast: incast on the link to server");
  BOOST_TEST(bottleneck("write-lat", {few}) == "latency: latency");
  BOOST_TEST(bottleneck("write-lat", {few, "size=1MiB"}) == "sender-link: sender's link of client");
}

BOOST_AUTO_TEST_CASE(set_up_is_the_bottleneck_unless_a_warm_up_takes_it) {
  const auto first_messages = [](const std::string& warmup) {
    return timed(scenario_of(R"(
params: {w: 0}
nodes: {a: {}, b: {buffers: {x: 8}}}
connections: {ab: {between: [a, b], establish: on-first-use}}
threads:
  t: {node: a, steps: [{repeat: 3, do: [{measure: m, warmup: w, do: [{write: {qp: ab, remote: x}}, {poll: ab.send}]}]}]}
)",
                             {"w=" + warmup}))
        .usage.bottleneck.name;
  };
  BOOST_TEST(first_messages("0") == "connecting in thread t");
  BOOST_TEST(first_messages("1") == "latency");
}

BOOST_AUTO_TEST_CASE(queues_report_their_high_water) {
  const model::Simulation run = timed(scenario_of(R"(
nodes: {a: {}, b: {}}
connections: {ab: {between: [a, b]}}
threads:
  s: {node: a, steps: [{repeat: 5, do: [{send: {qp: ab}}]}, {poll: {cq: ab.send, count: 5}}]}
  r: {node: b, steps: [{repeat: 7, do: [{recv: {qp: ab}}]}]}
)"));
  std::string marks;
  for (const model::QueueMark& queue : run.usage.queues) {
    marks += std::string(name_of(queue.kind)) + " " + queue.name + " " + std::to_string(queue.high_water) +
             "/" + std::to_string(queue.depth) + "; ";
  }
  BOOST_TEST(marks == "recv b.ab 7/16; send a.ab 5/16; cq b.ab.recv 5/16; cq a.ab.send 1/16; ");
}

BOOST_AUTO_TEST_CASE(latency_counts_the_links_of_the_route) {
  BOOST_TEST(round_trip("{latency: 1us}", 5, 4) == 2 * 2000);
  const std::string tree = "{topology: fat-tree, down: [2, 2, 2], up: [1, 2, 2]}";
  BOOST_TEST(round_trip(tree, 8, 1) == 2 * 200, within(0.001));
  BOOST_TEST(round_trip(tree, 8, 2) == 2 * 400, within(0.001));
  BOOST_TEST(round_trip(tree, 8, 7) == 2 * 600, within(0.001));
  BOOST_TEST(round_trip("{topology: fat-tree}", 10, 9) == 2 * 400, within(0.001));
  BOOST_TEST(round_trip("{topology: torus, dimensions: [4, 4]}", 16, 10) == 2 * 400, within(0.001));
  const std::string fly = "{topology: dragonfly, groups: 2, routers: 2, ports: 2}";
  BOOST_TEST(round_trip(fly, 8, 1) == 2 * 200, within(0.001));
  BOOST_TEST(round_trip(fly, 8, 2) == 2 * 300, within(0.001));
  BOOST_TEST(round_trip(fly, 8, 7) > 2 * 300);
}

BOOST_AUTO_TEST_CASE(a_thin_tree_is_the_bottleneck) {
  const model::Simulation run = timed(scenario_of(R"(
network: {topology: fat-tree, down: [4, 2], up: [1, 1]}
nodes: {host: {count: 8, buffers: {x: 16MiB}}}
connections: {link: {count: 4, between: [host(index), host(index + 4)]}}
threads:
  t: {count: 4, node: host(index), steps: [{measure: m, do: [{write: {qp: link(index), local: x, remote: x}}, {poll: link(index).send}]}]}
)"));
  BOOST_TEST(gigabits(run) == 99.3, within(0.1));
  BOOST_TEST(name_of(run.usage.bottleneck.kind) == "network-link");
}

BOOST_AUTO_TEST_CASE(a_platform_file_gives_the_routes) {
  const Scratch scratch;
  const std::string file =
      scratch.write("p.xml", platform(R"(<route src="n9" dst="n10"><link_ctn id="l"/></route>)"));
  BOOST_TEST(round_trip("{platform: " + file + "}", 2, 1) == 6000, within(0.001));
  BOOST_TEST(round_trip("{platform: " + file + ", hosts: [n10, n9]}", 2, 1) == 6000, within(0.001));
  const std::string worked_out = scratch.write(
      "floyd.xml", platform(R"(<route src="n9" dst="n10"><link_ctn id="l"/></route>)", "Floyd"));
  BOOST_TEST(round_trip("{platform: " + worked_out + "}", 2, 1) == 6000, within(0.001));
  BOOST_TEST(contains(refusal("{platform: " + file + ", hosts: [n9, n11]}"), "no link joins"));
  BOOST_TEST(contains(refusal("{platform: " + file + ", hosts: [n9, m10]}"), "did you mean 'n10'"));
  BOOST_TEST(contains(refusal("{platform: " + file + "}", 4), "the nodes have 4 NICs"));
  BOOST_TEST(contains(refusal("{platform: " + scratch.path("none.xml") + "}"), "none.xml"));
  for (const std::string& bad :
       {platform("<route src="), platform(R"(<host id="n9" speed="1Gf"/>)"), std::string("a: b")}) {
    BOOST_TEST(contains(refusal("{platform: " + scratch.write("bad.xml", bad) + "}"),
                        "bad.xml: not a usable SimGrid platform: "));
  }
  BOOST_TEST(round_trip("{}", 2, 1) == 400);
}

BOOST_AUTO_TEST_CASE(impossible_topologies_are_refused) {
  BOOST_TEST(contains(refusal("{topology: torus, dimensions: [2, 2]}", 5), "ports for only 4"));
  BOOST_TEST(contains(refusal("{topology: torus, dimensions: [1000, 1000]}"), "too large"));
  BOOST_TEST(contains(refusal("{topology: fat-tree, down: [2, 2], up: [1]}"), "a number for each level"));
  BOOST_TEST(contains(refusal("{topology: fattree}"), "did you mean 'fat-tree'"));
  BOOST_TEST(contains(refusal("{dimensions: [2]}"), "does not apply to a star"));
  BOOST_TEST(contains(refusal("{topology: dragonfly, groups: 3, routers: 2, ports: 1}"), "at most 2"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
