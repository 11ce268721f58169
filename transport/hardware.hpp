// The machines and the network that a program is timed on. None of it bears on a verdict.
#pragma once

#include <cstdint>
#include <optional>

namespace verbcheck {

struct NodeHardware {
  std::uint32_t nic_count = 1;
};

struct ThreadPlacement {
  std::optional<std::uint32_t> core;
};

struct Network {};

}  // namespace verbcheck
