#pragma once

#include <array>
#include <cstdint>

#include "transport/names.hpp"

namespace verbcheck {

// The kind of network that a NIC is on. It decides how verbs programs address and connect queue pairs.
enum class LinkType : std::uint8_t { infiniband, roce, iwarp, efa };

inline Spellings spellings(LinkType) {
  static constexpr std::array<std::string_view, 4> names{"infiniband", "roce", "iwarp", "efa"};
  return names;
}

}  // namespace verbcheck
