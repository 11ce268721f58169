// The ports of the cluster, their addresses, and the handles of queues.
#pragma once

#include <endian.h>
#include <infiniband/verbs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "transport/ids.hpp"
#include "transport/link_type.hpp"

namespace verbcheck::exec {

inline constexpr const char* device_prefix = "verbcheck";  // The NIC's number on its node follows.
inline constexpr std::uint8_t port_number = 1;
inline constexpr std::uint16_t default_pkey = 0xffff;
inline constexpr std::uint32_t max_ports = 0xbfff;  // There are no more unicast LIDs.

inline bool is_same_gid(const ibv_gid& a, const ibv_gid& b) { return std::ranges::equal(a.raw, b.raw); }
inline bool is_ipv4(const ibv_gid& gid) {
  return gid.global.subnet_prefix == 0 && be64toh(gid.global.interface_id) >> 32 == 0xffff;
}

// The one port of a NIC. On RoCE its GID table is that of a ConnectX with one IPv4 address: the link-local
// address for version 1 and for version 2, then the IPv4 address for both, then empty entries.
struct Port {
  std::uint32_t index = 0;  // In the whole cluster.
  std::uint32_t node = 0;
  std::uint32_t nic = 0;
  LinkType link = LinkType::infiniband;

  bool is_roce() const { return link == LinkType::roce; }
  bool is_iwarp() const { return link == LinkType::iwarp; }
  bool is_efa() const { return link == LinkType::efa; }
  std::uint16_t lid() const { return link == LinkType::infiniband ? index + 1 : 0; }
  std::uint64_t guid() const { return 0x027663fffe000001 + index; }  // From the locally administered range.

  std::uint32_t gid_table_length() const { return is_roce() ? 16 : 1; }
  std::uint32_t gid_count() const { return is_roce() ? 4 : 1; }
  std::uint8_t cm_gid_index() const { return gid_count() - 1; }
  ibv_gid gid(std::uint32_t entry) const {
    constexpr std::uint64_t link_local = 0xfe80ULL << 48;
    constexpr std::uint64_t first_ipv4 = 0xffff'0a000001;  // ::ffff:10.0.0.1
    if (entry >= gid_count()) return {};
    // On iWARP the one GID begins with the MAC address.
    if (is_iwarp()) return {.global = {htobe64(0x027663ULL << 40 | (index + 1ULL) << 16), 0}};
    if (entry < 2) return {.global = {htobe64(link_local), htobe64(guid())}};
    return {.global = {0, htobe64(first_ipv4 + index)}};
  }
  ibv_gid_type gid_type(std::uint32_t entry) const {
    if (!is_roce()) return IBV_GID_TYPE_IB;
    return entry % 2 == 0 ? IBV_GID_TYPE_ROCE_V1 : IBV_GID_TYPE_ROCE_V2;
  }

  // Why the kernel refuses a route from this port, if it does.
  struct Refusal {
    int error = 0;
    const char* reason = nullptr;
  };
  std::optional<Refusal> refusal(const ibv_ah_attr& route) const {
    if (route.port_num != port_number) return Refusal{EINVAL, "the device has only port 1"};
    if (is_iwarp()) return Refusal{EOPNOTSUPP, "iWARP has no address handles"};
    if (route.is_global == 0) {
      if (lid() != 0) return std::nullopt;
      return Refusal{EINVAL, is_roce() ? "on RoCE an address needs is_global and a GID"
                                       : "on EFA an address needs is_global and a GID"};
    }
    if (route.grh.sgid_index < gid_count()) return std::nullopt;
    return Refusal{
        route.grh.sgid_index < gid_table_length() ? ENODATA : EINVAL,
        is_roce() ? "the port has GIDs only at the indexes 0 to 3" : "the port has only GID index 0"};
  }

  // As the connection manager would find it.
  ibv_ah_attr route_to(const Port& peer) const {
    if (lid() != 0) return {.dlid = peer.lid(), .port_num = port_number};
    return {.grh = {.dgid = peer.gid(cm_gid_index()), .sgid_index = cm_gid_index(), .hop_limit = 64},
            .is_global = 1,
            .port_num = port_number};
  }
};

// Of each kind of queue. The low bits of a queue's handle are its index. The others tell apart the queues
// that have had that index, and fit into the 24 bits of a queue pair's number.
inline constexpr std::uint32_t max_queues = 1U << 16;
enum class Handle : std::uint32_t { none };

constexpr std::uint32_t slot_of(Handle handle) { return index_of(handle) % max_queues; }
// EFA's numbers have only 16 bits.
constexpr std::uint32_t number_of(Handle qp, LinkType link) {
  return link == LinkType::efa ? slot_of(qp) : static_cast<std::uint32_t>(qp);
}
constexpr Handle handle_of_number(std::uint32_t qp_number) { return id_at<Handle>(qp_number & 0xffffff); }

}  // namespace verbcheck::exec
