// The flows against SimGrid used the plain way, with one Comm for each message.
#include <fmt/core.h>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <random>
#include <span>

#include "model/fabric/max_min.hpp"
#include "model/simgrid/platform.hpp"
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

// SimGrid's defaults imitate TCP. It takes others only before the first topology of the process.
struct PlainSharing {
  PlainSharing() {
    const auto engine = model::fabric::open_platform({Network{}});
    for (const char* option :
         {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0", "network/weight-S:0",
          "network/bandwidth-factor:1", "network/latency-factor:1", "surf/precision:1e-12"}) {
      simgrid::s4u::Engine::set_config(option);
    }
  }
};

std::string cluster_of(const Pattern& pattern) {
  return fmt::format(
      R"(<cluster id="c" prefix="" suffix="" radical="0-{}" speed="1Gf" bw="100Gbps" lat="100ns" {}/>)",
      pattern.hosts - 1, pattern.shape);
}

std::string platform_of(const std::string& body) {
  return R"(<?xml version='1.0'?><!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">)" +
         body + "</platform>";
}

[[noreturn]] void run_plain_simgrid(const Pattern& pattern, const std::string& path,
                                    std::span<double> times) noexcept {
  namespace sg = simgrid::s4u;
  sg::Engine engine("plain");
  engine.load_platform(path);
  const double epoch = sg::Engine::get_clock();
  for (std::size_t i = 0; i < times.size(); ++i) {
    const Flow flow = pattern.flows[i];
    sg::Host* from = engine.host_by_name(std::to_string(flow.from));
    sg::Host* to = engine.host_by_name(std::to_string(flow.to));
    const auto send = [=] {
      sg::this_actor::sleep_for(flow.start_ns * 1e-9);
      sg::Comm::sendto(from, to, std::uint64_t{flow.size} * flow.messages);
      times[i] = (sg::Engine::get_clock() - epoch) * 1e9;
    };
    sg::Actor::init("flow", from)->start(send);
  }
  engine.run();
  _exit(0);
}

// SimGrid 4 can read one file in a process, and wants a zone around a cluster.
std::vector<double> by_plain_simgrid(const Pattern& pattern) {
  const Scratch scratch;
  const std::string path = scratch.write(
      "cluster.xml", platform_of(R"(<zone id="z" routing="Full">)" + cluster_of(pattern) + "</zone>"));
  const std::size_t size = pattern.flows.size() * sizeof(double);
  void* shared = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  BOOST_REQUIRE(shared != MAP_FAILED);
  const std::span times(static_cast<double*>(shared), pattern.flows.size());
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) run_plain_simgrid(pattern, path, times);
  int status = -1;
  BOOST_REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  std::vector<double> copy(times.begin(), times.end());
  munmap(shared, size);
  return copy;
}

using model::fabric::BundleId;
using model::fabric::LinkId;

struct Bundle {
  std::vector<LinkId> links;
  double weight = 0;
  double top_rate = 0;
  std::uint32_t flows = 0;
};

// The textbook's way: all rates rise together, and each stops at its top or when one of its links is full.
std::vector<double> by_filling(std::vector<double> spare, const std::vector<Bundle>& bundles) {
  std::vector<double> rates(bundles.size());
  std::vector<std::size_t> rising;
  for (std::size_t i = 0; i < bundles.size(); ++i) {
    if (bundles[i].flows > 0) rising.push_back(i);
  }
  while (!rising.empty()) {
    std::vector<double> weights(spare.size());
    double rise = model::fabric::never;
    for (const std::size_t i : rising) {
      rise = std::min(rise, (bundles[i].top_rate - rates[i]) / bundles[i].weight);
      for (const LinkId link : bundles[i].links)
        weights[index_of(link)] += bundles[i].weight * bundles[i].flows;
    }
    for (std::size_t link = 0; link < spare.size(); ++link) {
      if (weights[link] > 0) rise = std::min(rise, spare[link] / weights[link]);
    }
    for (std::size_t link = 0; link < spare.size(); ++link) spare[link] -= rise * weights[link];
    std::erase_if(rising, [&](std::size_t i) {
      rates[i] += rise * bundles[i].weight;
      return rates[i] > bundles[i].top_rate - 1e-12 ||
             std::ranges::any_of(bundles[i].links,
                                 [&](LinkId link) { return spare[index_of(link)] < 1e-12; });
    });
  }
  return rates;
}

}  // namespace

BOOST_TEST_GLOBAL_FIXTURE(PlainSharing);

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

// The clusters are outside any zone, and one path names a new file each time.
BOOST_AUTO_TEST_CASE(a_cluster_in_a_platform_file_is_the_topology_of_that_shape) {
  const Scratch scratch;
  for (unsigned seed = 0; seed < 4; ++seed) {
    Pattern pattern = pattern_of(seed);
    const std::vector<double> built_in = by_verbcheck(pattern);
    pattern.network = "platform: " + scratch.write("cluster.xml", platform_of(cluster_of(pattern)));
    BOOST_TEST(by_verbcheck(pattern) == built_in, boost::test_tools::tolerance(1e-3)
                                                      << boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_CASE(solving_only_what_changed_gives_the_max_min_rates) {
  std::size_t slowed = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::size_t limit) { return static_cast<std::uint32_t>(random() % limit); };
    model::fabric::MaxMin sharing;
    std::vector<double> capacities(2 + below(20));
    for (double& capacity : capacities) sharing.add_link(capacity = 10 + 10 * below(2));
    std::vector<Bundle> bundles(2 + below(40));
    for (Bundle& bundle : bundles) {
      bundle = {std::vector<LinkId>(1 + below(4)), 1.0 + below(3), 5.0 + 5 * below(3)};
      for (LinkId& link : bundle.links) link = id_at<LinkId>(below(capacities.size()));
      sharing.add_bundle(bundle.links, bundle.weight, bundle.top_rate);
    }
    for (int step = 0; step < 60; ++step) {
      for (unsigned changes = 1 + below(3); changes > 0; --changes) {
        const std::size_t changed = below(bundles.size());
        sharing.set_flows(id_at<BundleId>(changed), bundles[changed].flows = below(3));
      }
      sharing.solve();
      const std::vector<double> expected = by_filling(capacities, bundles);
      for (std::size_t i = 0; i < bundles.size(); ++i) {
        if (bundles[i].flows == 0) continue;
        const double rate = sharing.rate(id_at<BundleId>(i));
        if (std::abs(rate / expected[i] - 1) > 1e-6)
          BOOST_FAIL("seed " << seed << ", step " << step << ": " << rate << " against " << expected[i]);
        slowed += rate < bundles[i].top_rate ? 1 : 0;
      }
    }
  }
  BOOST_TEST(slowed > 10'000U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace verbcheck::tests
