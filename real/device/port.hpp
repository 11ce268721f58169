// Choosing a device, its port and its GID.
#pragma once

#include <string>
#include <vector>

#include "real/device/handles.hpp"
#include "real/options.hpp"

namespace verbcheck::real {

struct Port {
  std::string device;
  ibv_device_attr abilities{};
  std::uint8_t number = 0;
  ibv_port_attr state{};
  ibv_mtu mtu = IBV_MTU_256;
  bool routed = false;  // Packets carry GIDs: always on RoCE, and on InfiniBand where asked or required.
  std::uint8_t gid_index = 0;
  ibv_gid gid{};
  std::string gid_type;

  bool is_ethernet() const { return state.link_layer == IBV_LINK_LAYER_ETHERNET; }
};

constexpr std::uint32_t bytes_of(ibv_mtu mtu) { return 128U << mtu; }

// One for each name of the choice, or else for each device that has an active port. Never empty.
std::vector<Port> find_ports(const DeviceChoice& choice);

ContextHandle open_device(const std::string& name);

// What the device's attributes tell, without trying anything.
DeviceTraits queried_traits(const Port& port);

}  // namespace verbcheck::real
