// Queues in switches, routing, rails and NVLink.
#include <fmt/core.h>

#include <set>

#include "files/input_error.hpp"
#include "model/fabric/network/topology.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

using model::Costs;
using model::Limiter;

constexpr double link_rate = 12.5;  // Bytes in a nanosecond.

// `clients` write to a server, while a probe's small requests go to it or come from it.
const std::string incast = R"(
params: {clients: 8, size: 1MiB, count: 2, reads: 0, outwards: 0}
nodes:
  server: {buffers: {inbox: size, word: 8}}
  client: {count: clients, buffers: {out: size}}
  other: {buffers: {word: 8}}
connections:
  bulk: {count: clients, between: [client(index), server], send_depth: count}
  probe: {between: [other, server]}
threads:
  prober:
    node: server if outwards else other
    steps:
      - compute: 100us
      - repeat: 3
        do:
          - measure: probe
            do:
              - if: reads
                then: [read: {qp: probe, local: word, remote: word}]
                else: [write: {qp: probe, local: word, remote: word}]
              - poll: probe.send
  writer:
    count: clients
    as: me
    node: client(me)
    steps:
      - measure: load
        do:
          - {repeat: count, do: [write: {qp: bulk(me), local: out, remote: inbox}]}
          - poll: {cq: bulk(me).send, count: count}
)";

// Each host writes to the one `shift` further on.
std::string shifted(const std::string& network, int hosts, int shift) {
  return fmt::format(R"(
network: {{{0}}}
nodes: {{host: {{count: {1}, buffers: {{out: 1MiB, inbox: 1MiB}}}}}}
connections: {{c: {{count: {1}, between: [host(index), 'host((index + {2}) % {1})']}}}}
threads:
  w:
    count: {1}
    as: me
    node: host(me)
    steps: [{{measure: flow, do: [write: {{qp: c(me), local: out, remote: inbox}}, poll: c(me).send]}}]
)",
                     network, hosts, shift);
}

// In times that one flow takes alone.
double last_flow(const std::string& scenario, std::uint64_t seed = 0) {
  const model::Simulation run = timed(scenario_of(scenario), only({}), {.seed = seed});
  return run.result.measures.at(0).latency_max.count() / ((1 << 20) / link_rate);
}

std::set<std::string> names_of(const model::Simulation& run, Limiter kind) {
  std::set<std::string> names;
  for (const model::ResourceUse& resource : run.usage.resources) {
    if (resource.kind == kind) names.insert(resource.name);
  }
  return names;
}

// The links between switches on the first way from one port to another.
std::vector<std::string> way_through(const std::string& network, int ports, std::size_t from, std::size_t to,
                                     std::uint64_t hash = 0) {
  const harness::Scenario scenario = scenario_of(shifted(network, ports, 1));
  const auto topology = model::fabric::open_topology(scenario.program->layout(), link_rate, 100);
  const model::fabric::Way way = topology->ways(from, to, hash).front();
  std::vector<std::string> names;
  for (std::size_t hop = 1; hop + 1 < way.size(); ++hop) names.push_back(topology->facts(way[hop]).name);
  return names;
}

// Each link must begin where the one before it ends. Returns the way's two ends.
std::string ends_of(const std::vector<std::string>& names) {
  std::string first;
  std::string reached;
  for (const std::string& name : names) {
    const std::size_t from = name.find("from ") + 5;
    const std::size_t to = name.find(" to ");
    const std::string start = name.substr(from, to - from);
    if (first.empty()) first = reached = start;
    BOOST_TEST(start == reached);
    reached = name.substr(to + 4, name.find(',') - to - 4);
  }
  return first + " to " + reached;
}

const std::string two_gpus = R"(
params: {nvlink: 1, copies: 0}
nodes:
  box: {gpus: 2, nvlink: nvlink, buffers: {data: {count: 2, size: 64MiB, memory: gpu, location: index}}}
connections: {c: {between: [box, box]}}
threads:
  t:
    node: box
    steps:
      - measure: move
        do:
          - if: copies
            then: [copy: {from: data(0), to: data(1)}]
            else: [write: {qp: c, local: data(0), remote: data(1)}, poll: c.send]
)";

}  // namespace

BOOST_AUTO_TEST_SUITE(network)

BOOST_AUTO_TEST_CASE(a_probe_waits_behind_the_full_buffer_of_an_incast) {
  for (const char* kind : {"reads=0", "reads=1", "outwards=1"}) {
    for (const double buffer : {64e3, 256e3}) {
      const Costs costs{.switch_buffer = buffer};
      const double idle = latency(timed(scenario_of(incast, {kind, "size=8"}), costs));
      const double loaded = latency(timed(scenario_of(incast, {kind}), costs));
      BOOST_TEST_CONTEXT(kind) BOOST_TEST(loaded - idle == buffer / link_rate, within(2));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_receivers_narrow_pcie_fills_the_buffer_of_its_switch) {
  for (const double gigabits : {98.0, 50.0}) {
    const Costs costs{.pcie_bandwidth = gigabits};
    const double idle = latency(timed(scenario_of(incast, {"size=8"}), costs));
    BOOST_TEST(latency(timed(scenario_of(incast), costs)) - idle == costs.switch_buffer / (gigabits / 8),
               within(3));
    for (const model::ResourceUse& link :
         timed(benchmark("write-bw", {"qps=4", "iterations=50"}), costs).usage.resources)
      BOOST_TEST(link.queue_delay.count() == 0);
  }
}

BOOST_AUTO_TEST_CASE(deep_lanes_of_small_messages_fill_the_buffer_too) {
  const model::Simulation run =
      timed(scenario_of("network: {buffer: 100000}" + incast, {"clients=2", "size=8KiB", "count=500"}));
  BOOST_TEST(run.usage.resources.front().name == "incast on the link to server");
  BOOST_TEST(run.usage.resources.front().queue_delay.count() == 100'000 / link_rate, within(0.1));
  BOOST_TEST(latency(run) > 100'000 / link_rate);
}

BOOST_AUTO_TEST_CASE(a_queue_holds_no_more_than_was_sent) {
  const double sent = 2 * 2 * (1 << 20);
  const model::Simulation run = timed(scenario_of(incast, {"clients=2"}), {.switch_buffer = 1e9});
  const Measure& probe = run.result.measures.at(0);
  // After 100 us, two senders at full speed have queued what the link takes 100 us to carry.
  BOOST_TEST(probe.latency_max.count() > 100e3);
  BOOST_TEST(probe.latency_max.count() < sent / 2 / link_rate);
}

BOOST_AUTO_TEST_CASE(queues_cost_the_load_itself_nothing) {
  for (const char* size : {"size=16KiB", "size=1MiB"}) {
    const harness::Scenario scenario = scenario_of(incast, {size, "count=8"});
    BOOST_TEST(gigabits(timed(scenario, {.switch_buffer = 1e6}), 1) ==
                   gigabits(timed(scenario, {.switch_buffer = 0}), 1),
               within(0.5));
  }
}

BOOST_AUTO_TEST_CASE(no_queue_forms_where_a_switch_gets_no_more_than_it_can_pass_on) {
  const auto settings = settings_of({"hosts=6", "flows=3", "messages=40"});
  const harness::Scenario streams = harness::load_scenario("tests/bench/neighbours.yaml", settings);
  BOOST_TEST(latency(timed(streams)) == latency(timed(streams, {.switch_buffer = 0})), within(0.01));
  for (const model::ResourceUse& link :
       timed(benchmark("write-bw", {"qps=4", "iterations=50"})).usage.resources)
    BOOST_TEST(link.queue_delay.count() == 0);
}

BOOST_AUTO_TEST_CASE(ecmp_collides_by_seed_and_adaptive_routing_does_not) {
  const std::string tree = "topology: fat-tree, down: [4, 4], up: [1, 4], routing: ";
  std::set<long> collisions;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const double last = last_flow(shifted(tree + "ecmp", 16, 4), seed);
    BOOST_TEST(last == last_flow(shifted(tree + "ecmp", 16, 4), seed));
    collisions.insert(std::lround(last));
  }
  BOOST_TEST(collisions.contains(2));
  BOOST_TEST(collisions.contains(3));
  BOOST_TEST(last_flow(shifted(tree + "adaptive", 16, 4)) == 1.0, within(2));
  BOOST_TEST(
      last_flow(shifted("topology: fat-tree, down: [4, 4], up: [1, 3], routing: adaptive", 16, 4)) == 4.0 / 3,
      within(2));
}

BOOST_AUTO_TEST_CASE(static_routing_spreads_a_shift_over_parallel_cables) {
  for (const std::string tree :
       {"down: [4, 4], up: [1, 2], parallel: [1, 2]", "down: [4, 4], up: [1, 1], parallel: [1, 4]"})
    BOOST_TEST(last_flow(shifted("topology: fat-tree, " + tree, 16, 4)) == 1.0, within(2));
}

BOOST_AUTO_TEST_CASE(every_routing_of_a_fat_tree_joins_the_two_leaves) {
  const std::string tree =
      "topology: fat-tree, down: [2, 3, 4], up: [1, 2, 3], parallel: [1, 2, 1], routing: ";
  std::set<std::vector<std::string>> ecmp_ways;
  for (std::size_t to = 2; to < 24; ++to) {
    for (const char* routing : {"static", "ecmp", "adaptive"}) {
      const std::vector<std::string> way = way_through(tree + routing, 24, 1, to, to);
      BOOST_TEST(way.size() == (to < 6 ? 2U : 4U));
      BOOST_TEST(ends_of(way) == fmt::format("leaf 0 to leaf {}", to / 2));
    }
    ecmp_ways.insert(way_through(tree + "ecmp", 24, 1, 23, to));
  }
  BOOST_TEST(ecmp_ways.size() > 10U);
  BOOST_TEST(way_through(tree + "adaptive", 24, 1, 23)[1] == "links from the spines of pod 0 to the cores");
}

BOOST_AUTO_TEST_CASE(links_of_a_dragonfly_and_a_torus_are_named_by_their_ends) {
  const std::vector<std::string> expected{
      "link from router 4 to router 5 of group 1", "link from router 5 to router 2 of group 1",
      "link from group 1 to group 2", "link from router 1 to router 0 of group 2"};
  BOOST_TEST(
      way_through("topology: dragonfly, groups: 3, chassis: 2, routers: 3, ports: 1", 18, 10, 12) == expected,
      boost::test_tools::per_element());
  BOOST_TEST(ends_of(way_through("topology: torus, dimensions: [5, 5]", 25, 12, 0)) == "port 11 to port 5");
}

BOOST_AUTO_TEST_CASE(adaptive_routing_goes_around_a_full_link) {
  const std::string fly = "topology: dragonfly, groups: 4, routers: 4, ports: 2, routing: ";
  BOOST_TEST(last_flow(shifted(fly + "static", 32, 8)) == 8.0, within(2));
  BOOST_TEST(last_flow(shifted(fly + "adaptive", 32, 8)) < 6.5);

  const std::string crossing = R"(
nodes: {host: {count: 9, buffers: {out: 1MiB, inbox: 1MiB}}}
connections: {c: {count: 2, between: [host(0), host(4)]}}
threads:
  w: {count: 2, as: k, node: host(0),
      steps: [{measure: flow, do: [write: {qp: c(k), local: out, remote: inbox}, poll: c(k).send]}]}
)";
  const std::string torus = "network: {topology: torus, dimensions: [3, 3], routing: ";
  BOOST_TEST(last_flow(torus + "static}" + crossing) == 2.0, within(2));
  BOOST_TEST(last_flow(torus + "adaptive}" + crossing) == 1.0, within(2));
  std::set<long> by_ecmp;
  for (std::uint64_t seed = 0; seed < 8; ++seed)
    by_ecmp.insert(std::lround(last_flow(torus + "ecmp}" + crossing, seed)));
  BOOST_TEST(by_ecmp.size() == 2U);
}

BOOST_AUTO_TEST_CASE(traffic_on_one_rail_stays_on_its_leaves) {
  const auto between_switches = [](const std::string& network) {
    return names_of(timed(scenario_of("network: {topology: fat-tree, " + network + R"(}
nodes: {box: {count: 4, nics: 2, buffers: {data: 4KiB}}}
connections: {c: {between: [box(0), box(3)], nic: 1}}
threads: {w: {node: box(0), steps: [write: {qp: c, local: data, remote: data}, poll: c.send]}}
)")),
                    Limiter::network_link);
  };
  BOOST_TEST(between_switches("rails: true").empty());
  BOOST_TEST(between_switches("down: [4, 2], up: [1, 1], rails: true").empty());
  BOOST_TEST(between_switches("down: [4, 2], up: [1, 1]").contains("network link from leaf 0 to spine 0"));
  BOOST_TEST(between_switches("down: [2, 4], up: [1, 1], rails: true")
                 .contains("network link from spine 0 to leaf 1 of rail 1"));
  BOOST_CHECK_THROW(between_switches("down: [3, 3], up: [1, 1], rails: true"), files::InputError);
}

BOOST_AUTO_TEST_CASE(gpus_of_a_node_use_nvlink_if_it_has_one) {
  const Costs costs;
  for (const char* how : {"copies=0", "copies=1"}) {
    const model::Simulation run = timed(scenario_of(two_gpus, {how}));
    BOOST_TEST((64 << 20) * 8 / latency(run) == costs.nvlink_bandwidth, within(2));
    BOOST_TEST(names_of(run, Limiter::nvlink).contains("NVLink to GPU 1 of box"));
    BOOST_TEST(names_of(run, Limiter::pcie).empty());
    BOOST_TEST(latency(timed(scenario_of(two_gpus, {how}), {.nvlink_latency = 1500})) >= latency(run) + 999);
    BOOST_TEST((64 << 20) * 8 / latency(timed(scenario_of(two_gpus, {how, "nvlink=0"}))) <=
               costs.pcie_bandwidth);
  }
}

BOOST_AUTO_TEST_CASE(members_show_the_straggler) {
  const Measure flows =
      timed(scenario_of(shifted("topology: fat-tree, down: [2, 2], up: [1, 1]", 3, 1))).result.measures.at(0);
  BOOST_REQUIRE_EQUAL(flows.members.size(), 3U);
  BOOST_TEST(flows.members[0].name == "w(0)");
  BOOST_TEST(flows.members[0].latency_mean.count() == flows.latency_min.count());
  BOOST_TEST(flows.members[1].latency_mean.count() > flows.latency_min.count());
  BOOST_TEST(flows.members[1].bytes == 1U << 20);
}

BOOST_AUTO_TEST_CASE(throughput_over_time_adds_up_to_what_was_sent) {
  const model::Simulation run = timed(scenario_of(incast), only({}));
  const auto& [interval, rates] = run.usage.throughput;
  double bytes = 0;
  for (const double rate : rates) bytes += rate / 8 * interval.count();
  BOOST_TEST(bytes == 8 * 2.0 * (1 << 20), within(1));
  BOOST_TEST(rates[rates.size() / 2] == 100.0, within(0.01));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
