// The ways between the ports of a network, under its routing, and what their links are called.
#pragma once

#include "model/simgrid/platform.hpp"
#include "transport/layout.hpp"

namespace verbcheck::model::fabric {

// Ports are the NICs of all nodes, in order.
std::size_t count_ports(const Layout& layout);

class Topology {
 public:
  virtual ~Topology() = default;

  // The ports must differ. There is one way, unless each message is to pick among several; then the shortest
  // comes first. All chance comes from `hash`.
  virtual std::vector<Way> ways(std::size_t from, std::size_t to, std::uint64_t hash) = 0;
  // Its name follows the word "network", as in "link from leaf 3 to spine 1". A NIC's own link needs none.
  virtual LinkFacts facts(NetworkLinkId link) const = 0;
};

// `capacity` and `latency` are those of each cable. This may start SimGrid.
std::unique_ptr<Topology> open_topology(const Layout& layout, double capacity, double latency);

std::unique_ptr<Topology> open_fat_tree(const Layout& layout, const PlatformSpec& spec);
std::unique_ptr<Topology> open_dragonfly(const PlatformSpec& spec);
std::unique_ptr<Topology> open_torus(const PlatformSpec& spec);
std::unique_ptr<Topology> open_platform_file(const PlatformSpec& spec);

}  // namespace verbcheck::model::fabric
