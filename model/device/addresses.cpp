#include "model/device/addresses.hpp"

#include <algorithm>

namespace verbcheck::model {

bool Gid::is_ipv4() const {
  constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin());
}

bool leads_to(const Path& path, std::uint16_t lid, std::span<const Gid> gids) {
  if (lid != 0 && path.destination_lid != lid) return false;
  if (!path.global) return lid != 0;
  const auto& [source, destination] = *path.global;
  // One IP header cannot hold addresses of two families.
  return source.is_ipv4() == destination.is_ipv4() && std::ranges::find(gids, destination) != gids.end();
}

bool is_reverse(const Path& own, const Path& theirs) {
  if (!own.global || !theirs.global) return true;
  return own.global->source == theirs.global->destination && own.global->destination == theirs.global->source;
}

}  // namespace verbcheck::model
