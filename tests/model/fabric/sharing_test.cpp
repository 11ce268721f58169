// The flows against SimGrid used the plain way, with one Comm for each message.
#include <fmt/core.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include <random>

#include "support/scratch.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

struct Flow {
  unsigned from;
  unsigned to;
  unsigned start_ns;
  unsigned size;
  unsigned messages;
};

struct Pattern {
  unsigned hosts;
  std::string shape;    // As a SimGrid cluster has it.
  std::string network;  // The same, as a scenario has it.
  std::vector<Flow> flows;
};

Pattern pattern_of(unsigned seed) {
  const std::array<Pattern, 4> networks{{
      {3, "", "topology: star"},
      {12, "", "topology: star"},
      {16, R"(topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,1")",
       "topology: fat-tree, down: [4, 4], up: [1, 2]"},
      {12, R"(topology="TORUS" topo_parameters="4,3")", "topology: torus, dimensions: [4, 3]"},
  }};
  Pattern pattern = networks[seed % networks.size()];
  std::mt19937 random(seed);
  const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
  for (unsigned count = 4 + below(40); count > 0; --count) {
    const unsigned from = below(pattern.hosts);
    const unsigned to = (from + 1 + below(pattern.hosts - 1)) % pattern.hosts;
    pattern.flows.push_back({from, to, below(300'000), (64'000U << below(6)) + below(64'000), 1 + below(4)});
  }
  return pattern;
}

// When each flow's last byte arrives.
std::vector<double> by_verbcheck(const Pattern& pattern) {
  std::string connections;
  std::string threads;
  std::string observe;
  for (std::size_t i = 0; i < pattern.flows.size(); ++i) {
    const Flow& flow = pattern.flows[i];
    connections += fmt::format("  q{}: {{between: [host({}), host({})]}}\n", i, flow.from, flow.to);
    threads += fmt::format(
        "  s{0}: {{node: host({1}), steps: [compute: {2}ns, {{repeat: {3}, do: [send: {{qp: q{0}, local: x, "
        "size: {4}}}]}}]}}\n"
        "  r{0}: {{node: host({5}), steps: [{{repeat: {3}, do: [recv: {{qp: q{0}, local: y}}]}},"
        " poll: {{cq: q{0}.recv, count: {3}}}, clock: t]}}\n",
        i, flow.from, flow.start_ns, flow.messages, flow.size, flow.to);
    observe += fmt::format("  t{0}: r{0}.t / 1ns\n", i);
  }
  const harness::Scenario scenario =
      scenario_of(fmt::format("network: {{{}}}\nnodes: {{host: {{count: {}, buffers: {{x: 4MiB, y: "
                              "4MiB}}}}}}\nconnections:\n{}threads:\n{}observe:\n{}",
                              pattern.network, pattern.hosts, connections, threads, observe));
  const Outcome times = outcome(timed(scenario, only({})));
  return {times.begin(), times.end()};
}

// The engine has the options that the fabric gave an earlier one.
std::vector<double> by_plain_simgrid(const Pattern& pattern) {
  namespace sg = simgrid::s4u;
  const Scratch scratch;
  sg::Engine engine("plain");
  engine.load_platform(scratch.write(
      "cluster.xml",
      fmt::format(R"(<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><cluster id="c" prefix="" suffix="" radical="0-{}" speed="1Gf" bw="100Gbps" lat="100ns" {}/></platform>)",
                  pattern.hosts - 1, pattern.shape)));
  const double epoch = sg::Engine::get_clock();
  std::vector<double> times(pattern.flows.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    const Flow flow = pattern.flows[i];
    sg::Host* from = engine.host_by_name(std::to_string(flow.from));
    sg::Host* to = engine.host_by_name(std::to_string(flow.to));
    sg::Actor::create("flow", from, [=, &times] {
      sg::this_actor::sleep_for(flow.start_ns * 1e-9);
      sg::Comm::sendto(from, to, std::uint64_t{flow.size} * flow.messages);
      times[i] = (sg::Engine::get_clock() - epoch) * 1e9;
    });
  }
  engine.run();
  sg::Engine::on_platform_created.disconnect_slots();
  return times;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(sharing)

BOOST_AUTO_TEST_CASE(flows_finish_when_plain_simgrid_says) {
  double worst = 0;
  std::size_t slowed = 0;
  for (unsigned seed = 0; seed < 52; ++seed) {
    const Pattern pattern = pattern_of(seed);
    const std::vector<double> ours = by_verbcheck(pattern);
    const std::vector<double> theirs = by_plain_simgrid(pattern);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const Flow& flow = pattern.flows[i];
      const double error = std::abs(ours[i] / theirs[i] - 1);
      BOOST_TEST(error < 0.01,
                 "seed " << seed << ", flow " << i << ": " << ours[i] << " against " << theirs[i]);
      worst = std::max(worst, error);
      slowed += theirs[i] - flow.start_ns > 1.2 * flow.size * flow.messages / 12.5 ? 1 : 0;
    }
  }
  BOOST_TEST(slowed > 500U);
  BOOST_TEST_MESSAGE("the largest error is " << 100 * worst << "%; sharing slowed " << slowed << " flows");
}

BOOST_AUTO_TEST_CASE(gathering_changes_keeps_the_rate_of_exact_sharing) {
  const auto run = [](const std::string& exact) {
    const auto settings = settings_of({"hosts=16", "flows=8", "depth=1", "messages=100", "exact=" + exact});
    return timed(harness::load_scenario("tests/bench/neighbours.yaml", settings));
  };
  const model::Simulation exact = run("1");
  const model::Simulation gathered = run("0");
  BOOST_TEST(exact.usage.sharing_is_exact);
  BOOST_TEST(!gathered.usage.sharing_is_exact);
  BOOST_TEST(latency(gathered) == latency(exact), within(1));
  BOOST_TEST(latency(gathered) == latency(run("0")));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
