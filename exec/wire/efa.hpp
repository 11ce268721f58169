// What the library and the server must agree on for an EFA device.
#pragma once

#include "exec/wire/port.hpp"

namespace verbcheck::exec::efa {

// rdma-core's variable for the root of sysfs. libfabric reads it too.
inline constexpr const char* sysfs_variable = "SYSFS_PATH";

// An address handle's number is the index of the port that it leads to. A receive's `slid` is the number of
// the receiver's own handle for the sender, or else this.
inline constexpr std::uint16_t unknown_sender = 0xffff;

inline std::optional<std::uint16_t> port_with(const ibv_gid& gid) {
  const std::uint64_t index = be64toh(gid.global.interface_id) - Port{}.guid();
  if (index >= max_ports || gid.global.subnet_prefix != Port{}.gid(0).global.subnet_prefix)
    return std::nullopt;
  return static_cast<std::uint16_t>(index);
}

}  // namespace verbcheck::exec::efa
