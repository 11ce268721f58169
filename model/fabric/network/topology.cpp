#include "model/fabric/network/topology.hpp"

namespace verbcheck::model::fabric {
namespace {

// Its routes are plain, and most runs on one take less time than SimGrid does to start.
class Star final : public Topology {
 public:
  explicit Star(const PlatformSpec& spec) : cable_{.capacity = spec.capacity, .latency = spec.latency} {}

  std::vector<Way> ways(std::size_t from, std::size_t to, std::uint64_t) override {
    return {{id_at<NetworkLinkId>(2 * from), id_at<NetworkLinkId>(2 * to + 1)}};
  }
  LinkFacts facts(NetworkLinkId) const override { return cable_; }

 private:
  LinkFacts cable_;
};

}  // namespace

std::size_t count_ports(const Layout& layout) {
  std::size_t count = 0;
  for (const NodeInfo& node : layout.nodes) count += node.hardware.nic_count;
  return count;
}

std::unique_ptr<Topology> open_topology(const Layout& layout, double capacity, double latency) {
  const PlatformSpec spec{layout.network, count_ports(layout), capacity, latency};
  const auto& shape = layout.network.topology;
  if (std::holds_alternative<topology::FatTree>(shape)) return open_fat_tree(layout, spec);
  if (std::holds_alternative<topology::Dragonfly>(shape)) return open_dragonfly(spec);
  if (std::holds_alternative<topology::Torus>(shape)) return open_torus(spec);
  if (std::holds_alternative<topology::PlatformFile>(shape)) return open_platform_file(spec);
  return std::make_unique<Star>(spec);
}

}  // namespace verbcheck::model::fabric
