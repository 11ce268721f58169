// The machines and the network that a program is timed on. None of it can change a verdict.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace verbcheck {

// NICs and GPUs are dealt out evenly, in order, to the PCIe switches, and those to the sockets. Without
// switches they hang on the sockets themselves.
struct NodeHardware {
  std::uint32_t nic_count = 1;
  std::uint32_t gpu_count = 1;
  std::uint32_t pcie_switch_count = 0;
  std::uint32_t socket_count = 1;
  bool nvlink = false;  // Its GPUs reach each other over links of their own.
  double slowdown = 1;  // Its threads take this many times as long as the profile says.
};

struct ThreadPlacement {
  std::optional<std::uint32_t> core;    // Threads of a node that name the same core take turns on it.
  std::optional<std::uint32_t> socket;  // Unset, the thread is next to whatever it uses.
  bool pinned = true;                   // Otherwise it runs on all sockets in turn.
};

// Every NIC takes one port of the topology, in the order of the nodes.
namespace topology {

struct Star {};

// Each list has an entry for each level of switches, from the lowest. With none, it is a tree of two levels
// and full bisection that is just large enough.
struct FatTree {
  std::vector<std::uint32_t> down;      // Children of a switch.
  std::vector<std::uint32_t> up;        // Parents of each of those children.
  std::vector<std::uint32_t> parallel;  // Cables between a child and a parent.
  // NIC i of every node goes to a leaf of rail i. Each rail has an equal run of the leaves.
  bool rails = false;
};

struct Dragonfly {
  std::uint32_t groups = 1;
  std::uint32_t chassis = 1;  // In a group.
  std::uint32_t routers = 1;  // In a chassis.
  std::uint32_t ports = 1;    // For NICs, on a router.
};

struct Torus {
  std::vector<std::uint32_t> dimensions;
};

// A SimGrid platform file, with its own bandwidths and latencies.
struct PlatformFile {
  std::string path;
  // One for each port. With none, the file's hosts in the order of their names.
  std::vector<std::string> hosts;
};

}  // namespace topology

// How a message's path is chosen, where there are several.
enum class Routing : std::uint8_t {
  fixed,     // Spelled `static`: one way for each pair of ports.
  ecmp,      // A shortest way for each queue pair, by a hash.
  adaptive,  // By the load of the moment.
};

// What stops senders from overfilling a link.
enum class FlowControl : std::uint8_t {
  fair_share,  // Each slows to its max-min share, as under ideal congestion control.
  pause,       // Switches pause whole links, as with PFC or InfiniBand's credits alone. Only for trees.
};

struct Network {
  std::variant<topology::Star, topology::FatTree, topology::Dragonfly, topology::Torus,
               topology::PlatformFile>
      topology;
  // For each link, in place of the profile's.
  std::optional<double> gigabits_per_second;
  std::optional<double> latency_ns;
  std::optional<double> buffer_bytes;
  Routing routing = Routing::fixed;
  FlowControl flow_control = FlowControl::fair_share;
};

}  // namespace verbcheck
