#include "analysis/device_limits.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace verbcheck::analysis {
namespace {

// InfiniBand: link and transport headers, two checksums and the framing. RoCEv2: Ethernet with its preamble
// and gap, IPv4, UDP, the transport header and its checksum.
constexpr double infiniband_header = 28;
constexpr double roce_header = 82;

}  // namespace

void adopt(const DeviceInfo& device, model::Profile& profile) {
  const model::Origin origin{model::Basis::probed, fmt::format("{} in {}", device.name, device.source)};
  const auto take = [&]<class Value>(const char* key, Value& value, const auto& reported) {
    if (!reported || *reported <= 0) return;
    value = static_cast<Value>(std::min<double>(*reported, std::numeric_limits<std::uint32_t>::max()));
    profile.origins[key] = origin;
  };
  Limits& limits = profile.device.limits;
  take("limits.max_gather", limits.max_gather, device.max_gather);
  take("limits.max_send_depth", limits.max_send_depth, device.max_queue_depth);
  take("limits.max_recv_depth", limits.max_recv_depth, device.max_queue_depth);
  take("limits.max_cq_depth", limits.max_cq_depth, device.max_cq_depth);
  take("limits.max_reads", limits.max_reads, device.max_reads);
  take("limits.max_regions", limits.max_regions, device.max_regions);
  take("limits.max_message", limits.max_message, device.port.max_message);
  take("costs.mtu", profile.costs.mtu, device.port.mtu);
  if (device.atomics) {
    profile.device.features.set(Feature::atomics, *device.atomics);
    profile.origins["features.atomics"] = origin;
  }
  if (device.port.link_layer) adopt(*device.port.link_layer, origin, profile);
  // A port that is down reports a rate that it never ran at.
  if (device.port.active)
    take("costs.link_bandwidth", profile.costs.link_bandwidth, device.port.link_gigabits);
}

void adopt(LinkLayer layer, const model::Origin& origin, model::Profile& profile) {
  profile.costs.header = layer == LinkLayer::ethernet ? roce_header : infiniband_header;
  profile.origins["costs.header"] = origin;
  if (profile.link == LinkType::infiniband || profile.link == LinkType::roce)
    profile.link = layer == LinkLayer::ethernet ? LinkType::roce : LinkType::infiniband;
}

}  // namespace verbcheck::analysis
