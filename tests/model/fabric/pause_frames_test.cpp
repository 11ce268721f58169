// Networks with `flow_control: pause`. The expected values follow from sharing each full link among its input
// ports.
#include <fmt/core.h>

#include <random>

#include "files/input_error.hpp"
#include "timed.hpp"

namespace verbcheck::tests {
namespace {

constexpr double bytes_per_ns = 12.5;
constexpr double port_buffer = 10'000;

// One WRITE of `mebibytes` from a host to another. With none, a probe of 8 bytes after 100 us.
struct Write {
  int from;
  int to;
  int mebibytes;
};

model::Simulation under_pauses(const std::string& network, int hosts, const std::vector<Write>& writes,
                               const model::Costs& costs = only({})) {
  std::string connections;
  std::string threads;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const auto [from, to, mebibytes] = writes[i];
    connections += fmt::format("  c{}: {{between: [host({}), host({})]}}\n", i, from, to);
    threads += fmt::format(
        "  t{0}: {{node: host({1}), steps: [compute: {2}us, {{measure: m{0}, do: "
        "[write: {{qp: c{0}, local: out, remote: inbox, size: {3}}}, poll: c{0}.send]}}]}}\n",
        i, from, mebibytes == 0 ? 100 : 0, std::max(mebibytes << 20, 8));
  }
  return timed(
      scenario_of(fmt::format("network: {{flow_control: pause, buffer: {}, {}}}\n"
                              "nodes: {{host: {{count: {}, buffers: {{out: 64MiB, inbox: 64MiB}}}}}}\n"
                              "connections:\n{}threads:\n{}",
                              port_buffer, network, hosts, connections, threads)),
      costs);
}

// In times that one mebibyte takes on a free link.
double duration(const model::Simulation& run, std::size_t write) {
  return latency(run, write) / ((1 << 20) / bytes_per_ns);
}

const std::string two_leaves = "topology: fat-tree, down: [4, 2], up: [1, 1]";

BOOST_AUTO_TEST_SUITE(pause_frames)

BOOST_AUTO_TEST_CASE(a_full_link_is_shared_by_input_port) {
  const auto run = under_pauses(two_leaves, 8, {{1, 0, 8}, {4, 0, 8}, {5, 0, 8}, {6, 0, 8}});
  BOOST_TEST(duration(run, 0) == 16.0, within(1));
  for (const std::size_t far : {1, 2, 3}) BOOST_TEST(duration(run, far) == 32.0, within(1));
}

// Host 4 gets a quarter of the link to host 0. The flow from host 5 shares a queue with it, and so gets no
// more.
BOOST_AUTO_TEST_CASE(a_paused_link_slows_a_flow_that_never_reaches_the_full_one) {
  const auto run = under_pauses(two_leaves, 8, {{5, 1, 4}, {4, 0, 8}, {1, 0, 8}, {2, 0, 8}, {3, 0, 8}});
  BOOST_TEST(duration(run, 0) == 16.0, within(1));
}

// Two ports feed the receiver's link. Before that, one port feeds a link at half speed, and two feed another.
BOOST_AUTO_TEST_CASE(a_probe_waits_at_every_paused_link_on_its_way) {
  const auto probe_from = [](int host) {
    const double idle = latency(under_pauses(two_leaves, 8, {{host, 0, 0}}));
    return latency(under_pauses(two_leaves, 8, {{host, 0, 0}, {1, 0, 8}, {4, 0, 8}, {5, 0, 8}})) - idle;
  };
  BOOST_TEST(probe_from(2) == 2 * port_buffer / bytes_per_ns, within(2));
  BOOST_TEST(probe_from(7) == (2 + 2 + 4) * port_buffer / bytes_per_ns, within(2));
}

BOOST_AUTO_TEST_CASE(a_sender_that_is_slow_by_itself_is_not_paused) {
  const auto run = under_pauses("topology: star", 3, {{1, 0, 4}, {1, 0, 4}, {2, 0, 0}},
                                only({{&model::Costs::pcie_bandwidth, 40}}));
  BOOST_TEST(duration(run, 0) == 20.0, within(1));
  for (const model::ResourceUse& link : run.usage.resources) BOOST_TEST(link.queue_delay.count() == 0);
}

BOOST_AUTO_TEST_CASE(no_link_carries_more_than_its_capacity_and_an_incast_fills_its_link) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    const bool is_incast = seed % 2 == 0;
    std::vector<Write> writes;
    for (int from = 1; from < 24; ++from) {
      const int to = is_incast ? 0 : (from + 1 + static_cast<int>(random() % 23)) % 24;
      writes.push_back({from, to, 8 + static_cast<int>(random() % 8)});
    }
    const model::Usage usage =
        under_pauses("topology: fat-tree, down: [4, 2, 3], up: [1, 2, 2], routing: ecmp", 24, writes).usage;
    const double busiest = usage.resources.front().busy / usage.span;
    BOOST_TEST(busiest < 1.003, "seed " << seed << ": " << busiest);
    BOOST_TEST(busiest > (is_incast ? 0.99 : 0.5), "seed " << seed << ": " << busiest);
  }
}

BOOST_AUTO_TEST_CASE(a_network_with_cycles_is_refused) {
  BOOST_CHECK_THROW(under_pauses("topology: torus, dimensions: [4]", 4, {{1, 0, 1}}), files::InputError);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace verbcheck::tests
