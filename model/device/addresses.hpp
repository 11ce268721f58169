// The addresses of ports, and which packets a port or a queue pair accepts. Scenarios name their peers
// directly, so only verbs programs can get these wrong.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace verbcheck::model {

// An entry of a port's GID table. RoCE has each address twice, once for each of its versions.
struct Gid {
  std::array<std::uint8_t, 16> bytes{};
  bool is_roce_v2 = false;

  bool is_ipv4() const;
  bool operator==(const Gid&) const = default;
};

struct GlobalRoute {
  Gid source;
  Gid destination;
};

// The addresses in a packet's headers.
struct Path {
  std::uint16_t destination_lid = 0;
  std::optional<GlobalRoute> global;
};

// `lid` is 0 for a port on Ethernet, which has none.
bool leads_to(const Path& path, std::uint16_t lid, std::span<const Gid> gids);

// A connected queue pair drops packets whose addresses are not the reverse of its own.
bool is_reverse(const Path& own, const Path& theirs);

}  // namespace verbcheck::model
