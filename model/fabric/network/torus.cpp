// SimGrid routes through a torus one dimension after the other. ECMP and adaptive routing pick the dimension
// to begin with.
#include <fmt/core.h>

#include <algorithm>

#include "model/device/split_mix.hpp"
#include "model/fabric/network/topology.hpp"

namespace verbcheck::model::fabric {
namespace {

class Torus final : public Topology {
 public:
  explicit Torus(const PlatformSpec& spec)
      : dimensions_(std::get<topology::Torus>(spec.network.topology).dimensions),
        routing_(spec.network.routing),
        platform_(open_platform(spec)) {}

  std::vector<Way> ways(std::size_t from, std::size_t to, std::uint64_t hash) override {
    std::vector<Way> found{platform_->route(from, to)};
    if (routing_ == Routing::fixed) return found;
    std::size_t stride = 1;
    for (const std::uint32_t size : dimensions_) {
      stride *= size;
      // The higher dimensions first, and then the lower ones.
      const std::size_t via = to / stride * stride + from % stride;
      if (via == from || via == to) continue;
      Way way = platform_->route(from, via);
      const Way rest = platform_->route(via, to);
      way.insert(way.end(), rest.begin(), rest.end());
      if (std::ranges::count(found, way) == 0) found.push_back(std::move(way));
    }
    if (routing_ == Routing::ecmp) return {found[split_mix(hash) % found.size()]};
    return found;
  }

  // SimGrid calls it "network_link_from_3_to_4_UP", and its other direction "network_link_from_3_to_4_DOWN".
  LinkFacts facts(NetworkLinkId id) const override {
    LinkFacts found = platform_->facts(id);
    const auto number_after = [&](std::string_view word) {
      return std::stoul(found.name.substr(found.name.find(word) + word.size()));
    };
    std::pair ends{number_after("_from_"), number_after("_to_")};
    if (found.name.ends_with("_DOWN")) std::swap(ends.first, ends.second);
    found.name = fmt::format("link from port {} to port {}", ends.first, ends.second);
    return found;
  }

 private:
  std::vector<std::uint32_t> dimensions_;
  Routing routing_;
  std::unique_ptr<Platform> platform_;
};

}  // namespace

std::unique_ptr<Topology> open_torus(const PlatformSpec& spec) { return std::make_unique<Torus>(spec); }

}  // namespace verbcheck::model::fabric
