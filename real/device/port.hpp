// Choosing a device, its port, its GID and its partition.
#pragma once

#include <string>
#include <vector>

#include "real/device/efa.hpp"
#include "real/options.hpp"

namespace verbcheck::real {

enum class Protocol : std::uint8_t { infiniband, roce, iwarp, efa };

struct Port {
  std::string device;
  Protocol protocol = Protocol::infiniband;
  bool uses_cm = false;  // RC queue pairs connect through librdmacm.
  ibv_device_attr abilities{};
  std::optional<EfaAbilities> efa;
  std::uint8_t number = 0;
  ibv_port_attr state{};
  ibv_mtu mtu = IBV_MTU_256;
  bool routed = false;  // Packets carry GIDs: always on RoCE, and on InfiniBand where asked or required.
  std::uint8_t gid_index = 0;
  ibv_gid gid{};
  std::string gid_type;
  std::uint16_t pkey_index = 0;
  std::uint16_t pkey = 0xffff;
  std::optional<std::uint8_t> service_level;
  std::optional<std::uint8_t> traffic_class;

  // What two ports must have in common to talk: "RoCEv2 over IPv4".
  std::string network() const;
  // `flags` of ibv_reg_mr, less those that the device refuses.
  unsigned usable_access(unsigned flags) const { return efa ? flags & efa->region_access() : flags; }
  bool is_ethernet() const { return state.link_layer == IBV_LINK_LAYER_ETHERNET; }
};

constexpr std::uint32_t bytes_of(ibv_mtu mtu) { return 128U << mtu; }

bool is_ipv4(const ibv_gid& gid);
const char* roce_version(const ibv_gid_entry& entry);  // As in Port::gid_type.
std::string gid_text(const std::uint8_t* gid);

// A P_Key's top bit marks a full member. Two limited members cannot talk to each other.
constexpr std::uint16_t partition_of(std::uint16_t pkey) { return pkey & 0x7fff; }
constexpr bool can_communicate(std::uint16_t a, std::uint16_t b) {
  return partition_of(a) == partition_of(b) && ((a | b) & 0x8000) != 0;
}

// One for each name of the choice, or else for each device that has an active port. Never empty.
std::vector<Port> find_ports(const DeviceChoice& choice);

ContextHandle open_device(const std::string& name);

// What the device's attributes tell, without trying anything.
DeviceTraits queried_traits(const Port& port);

}  // namespace verbcheck::real
