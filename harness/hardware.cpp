#include "harness/hardware.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "files/paths.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlFields;
using files::YamlNode;
using Counts = std::vector<std::uint32_t>;

constexpr std::uint32_t most_parts = 1024;  // Of one kind, in a node.
// SimGrid builds all of a topology, whether or not nodes take its ports.
constexpr std::uint32_t most_ports = 1 << 16;
constexpr double most_cables = 1 << 20;

constexpr auto topology_names = std::to_array<std::string_view>({"star", "fat-tree", "dragonfly", "torus"});
constexpr auto routing_names = std::to_array<std::string_view>({"static", "ecmp", "adaptive"});
constexpr auto flow_control_names = std::to_array<std::string_view>({"fair-share", "pause"});

const Form& network_form() {
  static const Form form{
      "a network",
      {{"topology", "text", "How switches and NICs are joined (star)", topology_names},
       {"bandwidth", "expression", "Of each link, in place of the profile's"},
       {"latency", "expression", "Of each link, in place of the profile's"},
       {"buffer", "expression", "The most that waits for one link, in place of the profile's"},
       {"routing", "text", "Which of several ways a message takes (static)", routing_names},
       {"flow_control", "text", "What slows the senders to a full link (fair-share)", flow_control_names},
       {"down", "list of expression", "Fat tree: the children of a switch, for each level from the lowest"},
       {"up", "list of expression", "Fat tree: the parents of each of those children"},
       {"parallel", "list of expression", "Fat tree: the cables between a child and a parent (1)"},
       {"rails", "expression", "Fat tree: NIC i of every node goes to a leaf of rail i (false)"},
       {"groups", "expression", "Dragonfly: how many groups"},
       {"chassis", "expression", "Dragonfly: the chassis in a group (1)"},
       {"routers", "expression", "Dragonfly: the routers in a chassis"},
       {"ports", "expression", "Dragonfly: the NICs on a router"},
       {"dimensions", "list of expression", "Torus: its size in each dimension"},
       {"platform", "text", "A SimGrid platform file, in place of a topology"},
       {"hosts", "list of text", "With a platform file: its host for each NIC, in the order of the nodes"},
       {"exact_sharing", "expression", "Has no effect: sharing is always exact"}}};
  return form;
}

class NetworkReader {
 public:
  NetworkReader(const YamlNode& network, const Layout& layout, const Constants& constants)
      : fields_(network_form().read(network)), constants_(constants), nodes_(layout.nodes.size()) {
    for (const NodeInfo& node : layout.nodes) {
      nics_ += node.hardware.nic_count;
      most_nics_ = std::max(most_nics_, node.hardware.nic_count);
    }
  }

  Network read() const {
    Network network;
    if (fields_.has("platform")) {
      network.topology = platform_file();
    } else if (const auto topology = fields_.optional("topology")) {
      const std::size_t kind = constants_.word(*topology, "topology", topology_names);
      if (kind == 0) network.topology = star();
      if (kind == 1) network.topology = fat_tree();
      if (kind == 2) network.topology = dragonfly();
      if (kind == 3) network.topology = torus();
    } else {
      network.topology = star();
    }
    if (const auto bandwidth = fields_.optional("bandwidth")) {
      network.gigabits_per_second = constants_.bandwidth(*bandwidth) / 1e9;
    }
    if (const auto latency = fields_.optional("latency"))
      network.latency_ns = constants_.time(*latency).count();
    if (const auto buffer = fields_.optional("buffer"))
      network.buffer_bytes = static_cast<double>(constants_.size(*buffer));
    if (const auto routing = fields_.optional("routing")) {
      network.routing = static_cast<Routing>(constants_.word(*routing, "routing", routing_names));
      if (network.routing != Routing::fixed && fields_.has("platform"))
        routing->fail("a platform file gives one route between two hosts, so its routing can only be static");
    }
    if (const auto flow_control = fields_.optional("flow_control")) {
      network.flow_control =
          static_cast<FlowControl>(constants_.word(*flow_control, "flow control", flow_control_names));
      const bool is_tree = std::holds_alternative<topology::Star>(network.topology) ||
                           std::holds_alternative<topology::FatTree>(network.topology);
      if (network.flow_control == FlowControl::pause && !is_tree)
        flow_control->fail("pause frames are modelled only on a star or a fat tree");
    }
    return network;
  }

 private:
  void allow_only(const std::string& what, files::Names keys) const {
    if (!fields_.has("platform")) keys.insert(keys.end(), {"topology", "bandwidth", "latency"});
    keys.insert(keys.end(), {"buffer", "routing", "flow_control"});
    for (const auto& [key, value] : fields_.node().entries()) {
      if (key.text() == "exact_sharing" || std::ranges::count(keys, key.text()) != 0) continue;
      key.fail(files::in_quotes(key.text()) + " does not apply to " + what + ", which takes " +
               files::listed(keys, "and"));
    }
  }

  std::uint32_t count(const YamlNode& node, std::uint32_t least = 1) const {
    return static_cast<std::uint32_t>(constants_.integer(node, least, most_ports));
  }

  Counts counts(const YamlNode& list, std::uint32_t least = 1) const {
    Counts values;
    for (const YamlNode& item : list.one_or_more()) values.push_back(count(item, least));
    if (values.empty() || values.size() > 8) list.fail("expected from 1 to 8 numbers");
    return values;
  }

  static double product(const Counts& factors) {
    double result = 1;
    for (const std::uint32_t factor : factors) result *= factor;
    return result;
  }

  void require_size(double ports, double cables) const {
    if (ports > most_ports || cables > most_cables) {
      fields_.node().fail("the topology is too large: it may have 65,536 ports and a million cables");
    }
    if (ports >= static_cast<double>(nics_)) return;
    fields_.node().fail("the nodes have " + std::to_string(nics_) +
                        " NICs, but the topology has ports for only " +
                        std::to_string(static_cast<std::uint32_t>(ports)));
  }

  topology::Star star() const {
    allow_only("a star", {});
    return {};
  }

  topology::FatTree fat_tree() const {
    allow_only("a fat tree", {"down", "up", "parallel", "rails"});
    const bool rails = fields_.has("rails") && constants_.boolean(fields_.required("rails"));
    if (!fields_.has("down") && !fields_.has("up") && !fields_.has("parallel")) {
      require_size(static_cast<double>(rails ? nodes_ * most_nics_ : nics_), 0);
      return {.rails = rails};
    }
    topology::FatTree tree{.down = counts(fields_.required("down")), .rails = rails};
    const auto each_level = [&](const YamlNode& list) {
      Counts values = counts(list);
      if (values.size() != tree.down.size()) list.fail("expected a number for each level, as 'down' has");
      return values;
    };
    tree.up = each_level(fields_.required("up"));
    tree.parallel =
        fields_.has("parallel") ? each_level(fields_.required("parallel")) : Counts(tree.down.size(), 1);

    double children = product(tree.down);
    double cables = 0;
    for (std::size_t level = 0; level < tree.down.size(); ++level) {
      cables += children * tree.up[level] * tree.parallel[level];
      children = children * tree.up[level] / tree.down[level];
    }
    require_size(product(tree.down), cables);
    if (rails) require_leaves_for_rails(tree);
    return tree;
  }

  void require_leaves_for_rails(const topology::FatTree& tree) const {
    const std::size_t for_each_rail = (nodes_ + tree.down[0] - 1) / tree.down[0];
    const auto leaves = static_cast<std::size_t>(product(tree.down)) / tree.down[0];
    if (leaves >= for_each_rail * most_nics_) return;
    fields_.required("rails").fail(std::to_string(most_nics_) + " rails of " + std::to_string(nodes_) +
                                   " nodes need " + std::to_string(for_each_rail * most_nics_) +
                                   " leaves, but the tree has only " + std::to_string(leaves));
  }

  topology::Dragonfly dragonfly() const {
    allow_only("a dragonfly", {"groups", "chassis", "routers", "ports"});
    const topology::Dragonfly fly{count(fields_.required("groups")),
                                  fields_.has("chassis") ? count(fields_.required("chassis")) : 1,
                                  count(fields_.required("routers")), count(fields_.required("ports"))};
    if (fly.groups > fly.routers) {
      fields_.required("groups").fail(
          "SimGrid joins groups through the routers of one chassis, so there can be at most " +
          std::to_string(fly.routers));
    }
    const double routers = product({fly.groups, fly.chassis, fly.routers});
    require_size(routers * fly.ports, routers * (fly.ports + (fly.routers + fly.chassis) / 2.0));
    return fly;
  }

  topology::Torus torus() const {
    allow_only("a torus", {"dimensions"});
    topology::Torus shape{counts(fields_.required("dimensions"), 2)};
    require_size(product(shape.dimensions), 0);
    return shape;
  }

  topology::PlatformFile platform_file() const {
    allow_only("a platform file", {"platform", "hosts"});
    const YamlNode path = fields_.required("platform");
    topology::PlatformFile file{files::path_beside(path.place().file, path.text())};
    const std::optional<YamlNode> hosts = fields_.optional("hosts");
    if (!hosts) return file;
    std::set<std::string> seen;
    for (const YamlNode& host : hosts->one_or_more()) {
      if (!seen.insert(host.text()).second)
        host.fail("host " + files::in_quotes(host.text()) + " has a NIC already");
      file.hosts.push_back(host.text());
    }
    if (file.hosts.size() < nics_)
      hosts->fail("expected a host for each of the " + std::to_string(nics_) + " NICs");
    return file;
  }

  YamlFields fields_;
  const Constants& constants_;
  std::size_t nodes_;
  std::size_t nics_ = 0;
  std::uint32_t most_nics_ = 1;  // On one node.
};

}  // namespace

std::vector<Field> node_hardware_fields() {
  return {{"nics", "expression", "How many NICs the node has (1)"},
          {"gpus", "expression", "How many GPUs (1)"},
          {"nvlink", "expression", "Whether its GPUs reach each other over NVLink (false)"},
          {"pcie_switches", "expression", "How many PCIe switches, over which NICs and GPUs are spread (0)"},
          {"sockets", "expression", "How many sockets, each with its memory (1)"},
          {"cpu_speed", "expression", "How fast its threads are, in percent of the profile's host (100)"}};
}

std::vector<Field> thread_placement_fields() {
  return {
      {"core", "expression", "Threads of a node that name the same core take turns on it"},
      {"socket", "expression", "The socket that the thread runs on; by default it is next to what it uses"},
      {"pinned", "expression", "If false, the thread wanders over all sockets"}};
}

std::vector<const Form*> hardware_forms() { return {&network_form()}; }

NodeHardware read_node_hardware(const YamlFields& node, const Constants& constants) {
  NodeHardware hardware;
  const auto read = [&](std::string_view key, std::uint32_t& count, std::int64_t least) {
    if (const auto value = node.optional(key))
      count = static_cast<std::uint32_t>(constants.integer(*value, least, most_parts));
  };
  read("nics", hardware.nic_count, 1);
  read("gpus", hardware.gpu_count, 1);
  read("pcie_switches", hardware.pcie_switch_count, 0);
  read("sockets", hardware.socket_count, 1);
  if (const auto nvlink = node.optional("nvlink")) hardware.nvlink = constants.boolean(*nvlink);
  if (const auto speed = node.optional("cpu_speed")) {
    hardware.slowdown = 100 / static_cast<double>(constants.integer(*speed, 1, 100'000));
  }
  return hardware;
}

ThreadPlacement read_thread_placement(const YamlFields& thread, const NodeInfo& node,
                                      const Constants& constants) {
  ThreadPlacement placement;
  if (const auto core = thread.optional("core")) placement.core = constants.count(*core);
  if (const auto pinned = thread.optional("pinned")) placement.pinned = constants.boolean(*pinned);
  if (const auto socket = thread.optional("socket")) {
    placement.socket =
        static_cast<std::uint32_t>(constants.integer(*socket, 0, node.hardware.socket_count - 1));
  }
  return placement;
}

Network read_network(const YamlNode& network, const Layout& layout, const Constants& constants) {
  return NetworkReader(network, layout, constants).read();
}

}  // namespace verbcheck::harness
