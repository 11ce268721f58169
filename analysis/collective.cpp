#include "analysis/collective.hpp"

#include <fmt/core.h>

#include "files/quantity.hpp"

namespace verbcheck::analysis {
namespace {

constexpr std::string_view ring_all_reduce = "coll-all-reduce-ring";
constexpr std::string_view all_to_all = "coll-all-to-all";
constexpr std::string_view send_receive = "coll-send-receive";

// With more, a file would take many minutes.
constexpr std::int64_t most_messages = 300'000;
constexpr std::int64_t most_connections = 10'000;

void require_small(std::string_view scenario, const Parameters& parameters) {
  const std::int64_t lanes = parameters.at("simulated_nodes") * parameters.at("simulated_nics");
  const std::int64_t messages = lanes * (scenario == all_to_all     ? parameters.at("nodes")
                                         : scenario == send_receive ? 1
                                                                    : 2 * parameters.at("ranks"));
  const std::int64_t connections =
      lanes * (scenario == all_to_all ? parameters.at("simulated_nodes") / 2 : 2);
  if (messages <= most_messages && connections <= most_connections) return;
  throw files::InputError(
      fmt::format("it needs {} on {}, which would take too long{}", files::counted(messages, "message"),
                  files::counted(connections, "connection"),
                  parameters.at("leaf") > 0 ? "; on one switch, without --set leaf, it needs fewer" : ""));
}

double array_of(const Row& row) {
  const std::int64_t blocks = row.parameters.at("size_is_block") != 0 ? row.parameters.at("ranks") : 1;
  return static_cast<double>(row.size) * static_cast<double>(blocks);
}

}  // namespace

bool is_collective(std::string_view scenario) { return scenario.starts_with("coll-"); }

double bus_factor(std::string_view scenario, std::int64_t ranks) {
  const double others = 1 - 1 / static_cast<double>(ranks);
  return scenario == send_receive ? 1 : scenario == ring_all_reduce ? 2 * others : others;
}

double bytes_from_each_nic(const Sweep& sweep, const Row& row) {
  const auto number = [&](const char* name) { return static_cast<double>(row.parameters.at(name)); };
  const double array = array_of(row);
  if (sweep.scenario == send_receive) return array;
  const double ranks_on_a_node = sweep.scenario == all_to_all ? number("ranks") / number("nodes") : 1;
  return array * bus_factor(sweep.scenario, row.parameters.at("nodes")) * ranks_on_a_node / number("nics");
}

std::vector<Algorithm> algorithms_for(const Sweep& sweep, const Row& row) {
  Parameters whole = row.parameters;
  const bool on_gpus = whole.at("on_gpus") != 0;

  // NICs that serve host memory share its bandwidth, so none of them can be left out.
  const std::int64_t ports = whole.at("nodes") * (whole.at("rails") != 0 ? 1 : whole.at("nics"));
  const bool is_one_switch = whole.at("leaf") == 0 || whole.at("leaf") >= ports;
  if (is_one_switch) whole["leaf"] = 0;
  whole["simulated_nodes"] = whole.at("nodes");
  whole["simulated_nics"] = is_one_switch && on_gpus ? 1 : whole.at("nics");
  Parameters thinned = whole;
  // Short messages to two peers share a link where those to one peer follow each other, so that is less
  // exact.
  constexpr std::int64_t most_peers_simulated = 32;
  const bool needs_peers = sweep.scenario == all_to_all && whole.at("nodes") <= most_peers_simulated;
  if (is_one_switch && !needs_peers) thinned["simulated_nodes"] = 2;
  require_small(sweep.scenario, thinned);

  std::vector<Algorithm> algorithms{{sweep.scenario, thinned}};
  if (sweep.scenario == ring_all_reduce) algorithms.push_back({"coll-all-reduce-tree", whole});
  return algorithms;
}

}  // namespace verbcheck::analysis
