// SimGrid's dragonfly has one minimal route between two routers, so ECMP changes nothing. Adaptive routing
// may go by a third group, or inside a group by a third router.
#include <fmt/core.h>

#include <algorithm>

#include "model/device/split_mix.hpp"
#include "model/fabric/network/topology.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::size_t most_detours = 4;

std::size_t count_pairs(std::size_t members) { return members * (members - 1) / 2; }

// Pairs come in the order (0, 1), (0, 2), ... (1, 2), ...
std::pair<std::size_t, std::size_t> pair_at(std::size_t index, std::size_t members) {
  std::size_t first = 0;
  for (; index >= members - 1 - first; ++first) index -= members - 1 - first;
  return {first, first + 1 + index};
}

class Dragonfly final : public Topology {
 public:
  explicit Dragonfly(const PlatformSpec& spec)
      : fly_(std::get<topology::Dragonfly>(spec.network.topology)),
        is_adaptive_(spec.network.routing == Routing::adaptive),
        platform_(open_platform(spec)) {}

  std::vector<Way> ways(std::size_t from, std::size_t to, std::uint64_t hash) override {
    std::vector<Way> found{platform_->route(from, to)};
    const std::size_t source = from / fly_.ports;
    const std::size_t target = to / fly_.ports;
    if (!is_adaptive_ || source == target) return found;

    const std::size_t group = source / group_size();
    const bool is_local = group == target / group_size();
    const std::size_t choices = is_local ? group_size() : fly_.groups;
    const std::size_t first = split_mix(hash) % choices;
    for (std::size_t i = 0; i < choices && found.size() <= most_detours; ++i) {
      const std::size_t choice = (first + i) % choices;
      // Router g of a group has its link to group g.
      const std::size_t via = is_local ? group * group_size() + choice : choice * group_size() + group;
      if (is_local ? choice == source % group_size() || choice == target % group_size()
                   : choice == group || choice == target / group_size()) {
        continue;
      }
      Way way = platform_->route(from, via * fly_.ports);
      const Way rest = platform_->route(via * fly_.ports, to);
      way.pop_back();
      way.insert(way.end(), rest.begin() + 1, rest.end());
      if (std::ranges::count(found, way) == 0) found.push_back(std::move(way));
    }
    return found;
  }

  // SimGrid makes the cables to the NICs, those inside each chassis, those between chassis, and then those
  // between groups.
  LinkFacts facts(NetworkLinkId id) const override {
    LinkFacts found = platform_->facts(id);
    const auto named = [&](const char* what, std::pair<std::size_t, std::size_t> ends,
                           const std::string& where) {
      if (index_of(id) % 2 == 1) std::swap(ends.first, ends.second);
      found.name = fmt::format("link from {0} {1} to {0} {2}{3}", what, ends.first, ends.second, where);
      return found;
    };
    std::size_t cable = index_of(id) / 2;
    const auto is_among_next = [&](std::size_t count) {
      if (cable < count) return true;
      cable -= count;
      return false;
    };
    if (is_among_next(fly_.groups * group_size() * fly_.ports)) return found;
    if (const std::size_t each = count_pairs(fly_.routers);
        is_among_next(each * fly_.chassis * fly_.groups)) {
      const auto [first, second] = pair_at(cable % each, fly_.routers);
      const std::size_t base = cable / each % fly_.chassis * fly_.routers;
      return named("router", {base + first, base + second},
                   fmt::format(" of group {}", cable / each / fly_.chassis));
    }
    if (const std::size_t each = count_pairs(fly_.chassis) * fly_.routers;
        is_among_next(each * fly_.groups)) {
      const auto [first, second] = pair_at(cable % each / fly_.routers, fly_.chassis);
      const std::size_t router = cable % fly_.routers;
      return named("router", {first * fly_.routers + router, second * fly_.routers + router},
                   fmt::format(" of group {}", cable / each));
    }
    return named("group", pair_at(cable, fly_.groups), "");
  }

 private:
  std::size_t group_size() const { return std::size_t{fly_.chassis} * fly_.routers; }

  topology::Dragonfly fly_;
  bool is_adaptive_;
  std::unique_ptr<Platform> platform_;
};

}  // namespace

std::unique_ptr<Topology> open_dragonfly(const PlatformSpec& spec) {
  return std::make_unique<Dragonfly>(spec);
}

}  // namespace verbcheck::model::fabric
