// A fat tree with SimGrid's links. SimGrid routes only by the destination (d-mod-k), so ECMP and adaptive
// routing find their own way over those links. They do not start SimGrid, which takes longer than most runs.
#include <fmt/core.h>

#include <algorithm>

#include "model/device/split_mix.hpp"
#include "model/fabric/network/topology.hpp"

namespace verbcheck::model::fabric {
namespace {

// Half of the ports of a 64-port switch.
constexpr std::uint32_t nodes_on_a_rail_leaf = 32;

std::uint32_t count_rails(const Layout& layout) {
  std::uint32_t rails = 1;
  for (const NodeInfo& node : layout.nodes) rails = std::max(rails, node.hardware.nic_count);
  return rails;
}

// Two levels with full bisection, just large enough.
topology::FatTree tree_that_fits(const Layout& layout, bool rails) {
  if (rails) {
    const auto nodes = static_cast<std::uint32_t>(std::max<std::size_t>(layout.nodes.size(), 1));
    const std::uint32_t on_leaf = std::min(nodes, nodes_on_a_rail_leaf);
    return {{on_leaf, (nodes + on_leaf - 1) / on_leaf * count_rails(layout)}, {1, on_leaf}, {1, 1}, true};
  }
  const std::size_t ports = count_ports(layout);
  std::uint32_t side = 1;
  while (std::size_t{side} * side < ports) ++side;
  return {{side, side}, {1, side}, {1, 1}};
}

class FatTree final : public Topology {
 public:
  FatTree(const Layout& layout, const PlatformSpec& spec)
      : routing_(spec.network.routing), cable_{.capacity = spec.capacity, .latency = spec.latency} {
    auto tree = std::get<topology::FatTree>(spec.network.topology);
    if (tree.down.empty()) tree = tree_that_fits(layout, tree.rails);
    if (routing_ == Routing::fixed)
      platform_ = open_platform({Network{tree}, spec.port_count, spec.capacity, spec.latency});

    std::size_t places = 1;
    for (const std::uint32_t children : tree.down) places *= children;
    Level level;
    for (std::size_t i = 0; i < tree.down.size(); ++i) {
      level.parents = tree.up[i];
      level.parallel = tree.parallel[i];
      levels_.push_back(level);
      level.first_cable += places / level.span * level.width * level.parents * level.parallel;
      level.span *= tree.down[i];
      level.width *= tree.up[i];
    }
    levels_.push_back(level);

    if (tree.rails) leaves_of_a_rail_ = places / tree.down[0] / count_rails(layout);
    for (std::size_t node = 0; node < layout.nodes.size(); ++node) {
      for (std::size_t nic = 0; nic < layout.nodes[node].hardware.nic_count; ++nic)
        places_.push_back(tree.rails ? nic * leaves_of_a_rail_ * tree.down[0] + node : places_.size());
    }
  }

  std::vector<Way> ways(std::size_t from_port, std::size_t to_port, std::uint64_t hash) override {
    const std::size_t from = places_[from_port];
    const std::size_t to = places_[to_port];
    if (routing_ == Routing::fixed) return {static_way(from, to)};

    // Under adaptive routing the first cable out of a subtree stands for all of them.
    const auto any_of = [&](std::size_t count) {
      return routing_ == Routing::ecmp ? split_mix(hash) % count : 0;
    };
    Way up;
    Way down;
    std::size_t member = 0;
    for (const Level& level : levels_) {
      if (from / level.span == to / level.span) break;
      const std::size_t parent = any_of(level.parents);
      up.push_back(level.link({from / level.span, member, parent, any_of(level.parallel), false}));
      down.push_back(level.link({to / level.span, member, parent, any_of(level.parallel), true}));
      member += level.width * parent;
    }
    up.insert(up.end(), down.rbegin(), down.rend());
    return {up};
  }

  LinkFacts facts(NetworkLinkId id) const override {
    std::size_t height = 0;
    while (index_of(id) / 2 >= levels_[height + 1].first_cable) ++height;
    const Level& level = levels_[height];
    const Position at = level.position_of(id);
    const std::size_t upper_subtree = at.subtree * level.span / levels_[height + 1].span;

    LinkFacts found = cable_;
    const bool is_pool = routing_ == Routing::adaptive;
    if (is_pool) found.cables = static_cast<double>(level.width * level.parents * level.parallel);
    found.capacity *= found.cables;
    if (height == 0) return found;

    const std::string lower =
        is_pool ? pool_name(height, at.subtree) : switch_name(height, at.subtree, at.member);
    const std::string upper =
        is_pool ? pool_name(height + 1, upper_subtree)
                : switch_name(height + 1, upper_subtree, at.member + level.width * at.parent);
    found.name = fmt::format("{} from {} to {}", found.cables > 1 ? "links" : "link",
                             at.is_down ? upper : lower, at.is_down ? lower : upper);
    if (level.parallel > 1 && !is_pool) found.name += fmt::format(", cable {}", at.cable);
    return found;
  }

 private:
  struct Position {
    std::size_t subtree;  // Of the link's lower end.
    std::size_t member;   // Which of the switches on top of that subtree.
    std::size_t parent;
    std::size_t cable;
    bool is_down;
  };

  // The NICs, or one level of switches, with the cables to their parents, in the order that SimGrid makes
  // them.
  struct Level {
    std::size_t span = 1;   // The places for NICs in each subtree.
    std::size_t width = 1;  // The switches on top of each subtree.
    std::size_t parents = 0;
    std::size_t parallel = 0;
    std::size_t first_cable = 0;

    NetworkLinkId link(const Position& at) const {
      const std::size_t cable =
          ((at.subtree * width + at.member) * parents + at.parent) * parallel + at.cable;
      return id_at<NetworkLinkId>(2 * (first_cable + cable) + (at.is_down ? 1 : 0));
    }

    Position position_of(NetworkLinkId link) const {
      const std::size_t cable = index_of(link) / 2 - first_cable;
      const std::size_t child = cable / parallel / parents;
      return {child / width, child % width, cable / parallel % parents, cable % parallel,
              index_of(link) % 2 == 1};
    }
  };

  // SimGrid does not spread flows over parallel cables on their way down. D-mod-k takes the same cable as on
  // the way up.
  Way static_way(std::size_t from, std::size_t to) const {
    Way way = platform_->route(from, to);
    for (std::size_t height = 0; height < way.size() / 2; ++height) {
      const Level& level = levels_[height];
      NetworkLinkId& down = way[way.size() - 1 - height];
      Position at = level.position_of(down);
      at.cable = level.position_of(way[height]).cable;
      down = level.link(at);
    }
    return way;
  }

  std::string switch_name(std::size_t height, std::size_t subtree, std::size_t member) const {
    const std::size_t width = levels_[height].width;
    if (height == 1 && leaves_of_a_rail_ != 0) {
      return fmt::format("leaf {} of rail {}", subtree % leaves_of_a_rail_ * width + member,
                         subtree / leaves_of_a_rail_);
    }
    const std::size_t number = subtree * width + member;
    if (height > 3) return fmt::format("switch {} of level {}", number, height);
    return fmt::format("{} {}", height == 1 ? "leaf" : height == 2 ? "spine" : "core", number);
  }

  std::string pool_name(std::size_t height, std::size_t subtree) const {
    if (levels_[height].width == 1) return switch_name(height, subtree, 0);
    std::string switches = height == 1   ? "the leaves"
                           : height == 2 ? "the spines"
                           : height == 3 ? "the cores"
                                         : fmt::format("level {}", height);
    if (height + 1 == levels_.size()) return switches;
    return fmt::format("{} of {} {}", switches, height == 2 ? "pod" : "group", subtree);
  }

  Routing routing_;
  LinkFacts cable_;
  std::unique_ptr<Platform> platform_;  // Only with static routing.
  std::vector<Level> levels_;           // The last has no parents.
  std::vector<std::size_t> places_;     // Of each port, among those of the tree.
  std::size_t leaves_of_a_rail_ = 0;    // Without rails, 0.
};

}  // namespace

std::unique_ptr<Topology> open_fat_tree(const Layout& layout, const PlatformSpec& spec) {
  return std::make_unique<FatTree>(layout, spec);
}

}  // namespace verbcheck::model::fabric
