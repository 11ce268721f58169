// The first 40 bytes of a UD receive, where a datagram has a global route.
#pragma once

#include <netinet/ip.h>

#include <bit>
#include <cstring>
#include <optional>

#include "exec/wire/port.hpp"

namespace verbcheck::exec {

inline constexpr std::uint8_t next_is_transport_header = 0x1b;

// RoCE version 2 over IPv4 leaves its IP header in the last 20 bytes.
struct Ipv4RouteHeader {
  std::array<std::byte, sizeof(ibv_grh) - sizeof(iphdr)> unused{};
  iphdr ip{};
};

inline std::uint16_t checksum_of(const iphdr& header) {
  std::uint32_t sum = 0;
  for (const std::uint16_t word : std::bit_cast<std::array<std::uint16_t, sizeof header / 2>>(header))
    sum += word;
  sum = (sum & 0xffff) + (sum >> 16);
  return ~(sum + (sum >> 16));
}

inline ibv_grh route_header(const Port& sender, const ibv_global_route& route, ByteCount payload) {
  constexpr ByteCount transport_bytes = 24;  // The base and datagram headers, and the CRC.
  constexpr ByteCount udp_bytes = 8;
  const ibv_gid source = sender.gid(route.sgid_index);
  const bool is_udp = sender.gid_type(route.sgid_index) == IBV_GID_TYPE_ROCE_V2;
  const ByteCount length = (payload + 3) / 4 * 4 + transport_bytes + (is_udp ? udp_bytes : 0);
  if (!is_udp || !is_ipv4(source)) {
    return {.version_tclass_flow =
                htobe32(6U << 28 | std::uint32_t{route.traffic_class} << 20 | (route.flow_label & 0xfffff)),
            .paylen = htobe16(length),
            .next_hdr = is_udp ? std::uint8_t{IPPROTO_UDP} : next_is_transport_header,
            .hop_limit = route.hop_limit,
            .sgid = source,
            .dgid = route.dgid};
  }
  iphdr ip{.tos = route.traffic_class,
           .tot_len = htobe16(length + sizeof(iphdr)),
           .frag_off = htobe16(IP_DF),
           .ttl = route.hop_limit,
           .protocol = IPPROTO_UDP};
  ip.version = 4;
  ip.ihl = sizeof ip / 4;
  std::memcpy(&ip.saddr, &source.raw[12], sizeof ip.saddr);
  std::memcpy(&ip.daddr, &route.dgid.raw[12], sizeof ip.daddr);
  ip.check = checksum_of(ip);
  return std::bit_cast<ibv_grh>(Ipv4RouteHeader{.ip = ip});
}

// The way back to the sender, unless the header is not one that `receiver` gets.
inline std::optional<ibv_global_route> route_back(const Port& receiver, const ibv_grh& header) {
  constexpr std::uint8_t most_hops = 0xff;
  const std::uint32_t first_word = be32toh(header.version_tclass_flow);
  ibv_global_route back{.dgid = header.sgid,
                        .flow_label = first_word & 0xfffff,
                        .hop_limit = most_hops,
                        .traffic_class = static_cast<std::uint8_t>(first_word >> 20)};
  ibv_gid own = header.dgid;
  bool is_udp = header.next_hdr == IPPROTO_UDP;
  if (const iphdr ip = std::bit_cast<Ipv4RouteHeader>(header).ip; first_word >> 28 != 6 && ip.version == 4) {
    const auto mapped = [](std::uint32_t address) {
      return ibv_gid{.global = {0, htobe64(0xffffULL << 32 | be32toh(address))}};
    };
    back = {.dgid = mapped(ip.saddr), .hop_limit = most_hops, .traffic_class = ip.tos};
    own = mapped(ip.daddr);
    is_udp = true;
  }
  for (; back.sgid_index < receiver.gid_count(); ++back.sgid_index) {
    const bool has_version = (receiver.gid_type(back.sgid_index) == IBV_GID_TYPE_ROCE_V2) == is_udp;
    if (has_version && is_same_gid(receiver.gid(back.sgid_index), own)) return back;
  }
  return std::nullopt;
}

}  // namespace verbcheck::exec
