#include "model/fabric/wiring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/device/split_mix.hpp"

namespace verbcheck::model::fabric {
namespace {

// Of two equal links on a path, the first is the bottleneck: the second gets no more than it can pass on, and
// has no queue. Later links are wider by this factor, so that sharing breaks the tie in the same way.
constexpr double tie_break = 1 + 1e-7;

std::uint32_t group_of(std::uint32_t index, std::uint32_t count, std::uint32_t groups) {
  return static_cast<std::uint32_t>(std::uint64_t{index} * groups / count);
}

// In the other topologies a NIC's first link also carries the traffic of others.
bool has_own_cables(const Network& network) {
  return !std::holds_alternative<topology::Torus>(network.topology) &&
         !std::holds_alternative<topology::PlatformFile>(network.topology);
}

}  // namespace

double bandwidth_of(Access access, const Costs& costs) {
  if (access == Access::cached) return costs.copy_bandwidth;
  return access == Access::uncached ? costs.uncached_bandwidth : costs.combining_bandwidth;
}

Wiring::Wiring(const Layout& layout, const Costs& costs, std::uint64_t seed, EventQueue& event_queue,
               BusyTimes& busy_times)
    : layout_(layout),
      costs_(costs),
      busy_times_(busy_times),
      seed_(seed),
      topology_(open_topology(layout,
                              rate_of(layout.network.gigabits_per_second.value_or(costs.link_bandwidth)),
                              layout.network.latency_ns.value_or(costs.hop_latency))),
      flows_(event_queue, busy_times, layout.network.flow_control == FlowControl::pause),
      mtu_(static_cast<ByteCount>(std::clamp(costs.mtu, 1.0, 1e18))),
      inflation_(1 + costs.header / costs.mtu),
      buffer_(layout.network.buffer_bytes.value_or(costs.switch_buffer)) {
  if (layout.network.flow_control == FlowControl::pause) buffer_ = std::max(buffer_, wire_bytes(mtu_));
  std::size_t port = 0;
  for (const NodeInfo& node : layout.nodes) {
    first_ports_.push_back(port);
    port += node.hardware.nic_count;
  }
}

std::string Wiring::nic_name(NodeId node, std::uint32_t nic) const {
  const NodeInfo& info = layout_.nodes[index_of(node)];
  return info.hardware.nic_count == 1 ? info.name : fmt::format("{} NIC {}", info.name, nic);
}

Wiring::Attachment Wiring::attachment(NodeId node, std::uint32_t index, std::uint32_t count) const {
  const NodeHardware& hardware = layout_.nodes[index_of(node)].hardware;
  if (hardware.pcie_switch_count == 0) return {group_of(index, count, hardware.socket_count), std::nullopt};
  const std::uint32_t pcie_switch = group_of(index, count, hardware.pcie_switch_count);
  return {group_of(pcie_switch, hardware.pcie_switch_count, hardware.socket_count), pcie_switch};
}

Wiring::Attachment Wiring::nic_attachment(NodeId node, std::uint32_t nic) const {
  return attachment(node, nic, layout_.nodes[index_of(node)].hardware.nic_count);
}

Wiring::Attachment Wiring::memory_attachment(NodeId node, MemoryId memory) const {
  if (memory.kind == MemoryKind::host) return {memory.index, std::nullopt};
  return attachment(node, memory.index, layout_.nodes[index_of(node)].hardware.gpu_count);
}

LinkId Wiring::new_link(double gigabits_per_second, ResourceId resource) {
  return flows_.add_link({rate_of(gigabits_per_second) * inflation_, resource});
}

// `upwards` is towards the sockets. A part without a limit needs no link.
void Wiring::add_part(std::vector<LinkId>& chain, NodeId node, Part part, std::uint32_t index, bool upwards) {
  struct Kind {
    double Costs::*bandwidth;
    Limiter limiter;
    const char* name;
  };
  static constexpr std::array<Kind, 7> kinds{{
      {&Costs::memory_bandwidth, Limiter::memory, "memory of socket {1} of {0}"},
      {&Costs::socket_bandwidth, Limiter::memory, "interconnect from socket {1} of {0}"},
      {&Costs::pcie_switch_bandwidth, Limiter::pcie, "PCIe {2} switch {1} of {0}"},
      {&Costs::gpu_bandwidth, Limiter::pcie, "PCIe {2} GPU {1} of {0}"},
      {&Costs::pcie_bandwidth, Limiter::pcie, "PCIe {2} NIC {1} of {0}"},
      {&Costs::window_bandwidth, Limiter::pcie, "PCIe window of {0}"},
      {&Costs::nvlink_bandwidth, Limiter::nvlink, "NVLink {2} GPU {1} of {0}"},
  }};
  const Kind& kind = kinds[index_of(part)];
  if (costs_.*kind.bandwidth == 0) return;
  const auto [entry, is_new] = parts_.try_emplace(
      {static_cast<std::uint32_t>(node), static_cast<std::uint32_t>(part), index, upwards});
  if (is_new) {
    const std::string& name = layout_.nodes[index_of(node)].name;
    const double after_receivers_link = part == Part::nic && upwards ? tie_break * tie_break : 1;
    entry->second = new_link(
        costs_.*kind.bandwidth * after_receivers_link,
        busy_times_.add_resource(kind.limiter,
                                 fmt::format(fmt::runtime(kind.name), name, index, upwards ? "from" : "to")));
  }
  chain.push_back(entry->second);
}

void Wiring::add_memory(std::vector<LinkId>& chain, NodeId node, MemoryId memory, bool is_read) {
  if (memory.kind == MemoryKind::gpu) return add_part(chain, node, Part::gpu, memory.index, is_read);
  add_part(chain, node, Part::memory, memory.index, false);
}

// Returns the latency that the way adds.
double Wiring::add_dma(std::vector<LinkId>& chain, const Endpoint& endpoint, bool is_read) {
  const NodeId node = endpoint.node;
  add_memory(chain, node, endpoint.memory, is_read);
  add_part(chain, node, Part::nic, endpoint.nic, !is_read);

  Attachment from = nic_attachment(node, endpoint.nic);
  Attachment to = memory_attachment(node, endpoint.memory);
  if (is_read) std::swap(from, to);
  if (from.pcie_switch && from.pcie_switch == to.pcie_switch) return 0;
  double latency = 0;
  for (const Attachment* end : {&from, &to}) {
    if (!end->pcie_switch) continue;
    add_part(chain, node, Part::pcie_switch, *end->pcie_switch, end == &from);
    latency += costs_.pcie_switch_latency;
  }
  if (from.socket == to.socket) return latency;
  add_part(chain, node, Part::socket, from.socket, true);
  return latency + costs_.remote_socket;
}

bool Wiring::has_nvlink(NodeId node, MemoryId from, MemoryId to) const {
  return from.kind == MemoryKind::gpu && to.kind == MemoryKind::gpu && from.index != to.index &&
         layout_.nodes[index_of(node)].hardware.nvlink;
}

void Wiring::add_nvlink(std::vector<LinkId>& chain, NodeId node, MemoryId from, MemoryId to) {
  add_part(chain, node, Part::nvlink, from.index, true);
  add_part(chain, node, Part::nvlink, to.index, false);
}

const Wiring::NetworkLink& Wiring::network_link(const Way& way, std::size_t hop, const Endpoint& from,
                                                const Endpoint& to) {
  const auto [entry, is_new] = network_links_.try_emplace(way[hop]);
  if (!is_new) return entry->second;
  const LinkFacts facts = topology_->facts(way[hop]);
  const bool own_cables = has_own_cables(layout_.network);
  LinkSpec spec{.capacity = hop == 0 ? facts.capacity : facts.capacity * tie_break,
                .buffer = buffer_ * facts.cables,
                .is_shared = facts.shared};
  if (own_cables && hop == 0) {
    spec.resource =
        busy_times_.add_resource(Limiter::sender_link, "sender's link of " + nic_name(from.node, from.nic));
  } else if (own_cables && hop + 1 == way.size()) {
    spec.resource =
        busy_times_.add_resource(Limiter::receiver_link, "receiver's link of " + nic_name(to.node, to.nic));
    // A NIC takes no more from its link than its PCIe passes on, so the rest waits in the switch.
    spec.limit = rate_of(costs_.pcie_bandwidth) * inflation_ * tie_break;
  } else {
    spec.resource = busy_times_.add_resource(Limiter::network_link, "network " + facts.name);
  }
  return entry->second = {flows_.add_link(spec), facts.capacity / facts.cables, facts.latency};
}

void Wiring::note_sender(LinkId last_link, const Route& route) {
  const std::size_t sender = port_of(route.from.node, route.from.nic);
  std::optional<std::size_t>& only = only_senders_.try_emplace(last_link, sender).first->second;
  if (!only || only == sender) return;
  only.reset();
  busy_times_.rename(flows_.resource_of(last_link), Limiter::incast,
                     "incast on the link to " + nic_name(route.to.node, route.to.nic));
}

void Wiring::add_network(PathSpec& path, Route& route, const Way& way, const Way& way_back) {
  const bool own_cables = has_own_cables(layout_.network);
  for (std::size_t hop = 0; hop < way.size(); ++hop) {
    const NetworkLink& link = network_link(way, hop, route.from, route.to);
    path.links.push_back(link.id);
    path.latency += link.latency;
    path.hops.push_back(link.id);
    if (hop > 0) route.buffering += costs_.store_and_forward / link.capacity;
    if (hop > 0 || !own_cables) route.queues.push_back(link.id);
    if (hop + 1 == way.size() && own_cables) note_sender(link.id, route);
  }
  route.wire_latency += path.latency;
  for (std::size_t hop = own_cables ? 1 : 0; hop < way_back.size(); ++hop)
    route.return_queues.push_back(network_link(way_back, hop, route.to, route.from).id);
}

Route& Wiring::add_route(const Endpoint& from, const Endpoint& to, const Way& way, const Way& way_back) {
  Route& route = routes_.emplace_back(Route{.from = from,
                                            .to = to,
                                            .from_port = port_of(from.node, from.nic),
                                            .to_port = port_of(to.node, to.nic)});
  PathSpec path;
  if (from.node == to.node && has_nvlink(from.node, from.memory, to.memory)) {
    route.wire_latency = costs_.nvlink_latency;
    add_nvlink(path.links, from.node, from.memory, to.memory);
  } else {
    route.wire_latency = 2 * costs_.nic_latency;
    route.buffering = 1 / rate_of(costs_.buffering_bandwidth);
    route.source_latency = add_dma(path.links, from, true);
    add_network(path, route, way, way_back);
    route.target_latency = add_dma(path.links, to, false);
  }
  route.path = flows_.add_path(path);
  route.time_per_byte = 1 / flows_.full_rate(route.path);
  return route;
}

const Route& Wiring::route(const Endpoint& from, const Endpoint& to, QpId connection) {
  if (layout_.network.routing != Routing::ecmp) connection = {};
  const Route*& first = first_routes_[{from, to, connection}];
  if (first != nullptr) return *first;

  const std::size_t sender = port_of(from.node, from.nic);
  const std::size_t receiver = port_of(to.node, to.nic);
  if (sender == receiver || (from.node == to.node && has_nvlink(from.node, from.memory, to.memory)))
    return *(first = &add_route(from, to, {}, {}));
  const auto ways = [&](std::size_t source, std::size_t target) {
    std::uint64_t hash = seed_;
    for (const std::uint64_t field : {index_of(connection), source, target}) hash = split_mix(hash) ^ field;
    return topology_->ways(source, target, hash);
  };
  const Way way_back = ways(receiver, sender).front();
  const Route** next = &first;
  for (const Way& way : ways(sender, receiver)) {
    Route& added = add_route(from, to, way, way_back);
    *std::exchange(next, &added.alternative) = &added;
  }
  return *first;
}

// A link costs the square of its transfers. So under an even load the shortest way wins, and a link that
// stands out is worth a detour.
const Route& Wiring::least_loaded(const Route& route) const {
  const Route* best = &route;
  double least_cost = never;
  for (const Route* other = &route; other != nullptr; other = other->alternative) {
    double cost = 0;
    for (const LinkId link : other->queues) {
      const double transfers = flows_.transfers_on(link) + 1.0;
      cost += transfers * transfers;
    }
    if (cost >= least_cost) continue;
    best = other;
    least_cost = cost;
  }
  return *best;
}

PathId Wiring::copy_path(ThreadId thread, std::optional<MemoryId> from, std::optional<MemoryId> to,
                         Access access, ResourceId resource) {
  const auto [entry, is_new] = copy_paths_.try_emplace({thread, from, to, access});
  if (!is_new) return entry->second;

  const ThreadInfo& info = layout_.threads[index_of(thread)];
  PathSpec path{.is_copy = true};
  std::vector<LinkId>& chain = path.links;
  if (from && to && has_nvlink(info.node, *from, *to)) {
    add_nvlink(chain, info.node, *from, *to);
    return entry->second = flows_.add_path(path);
  }
  const double bandwidth = bandwidth_of(access, costs_);
  if (bandwidth > 0) {
    const double slowdown = layout_.nodes[index_of(info.node)].hardware.slowdown;
    chain.push_back(new_link(bandwidth / slowdown, resource));
  }
  if (access != Access::cached) add_part(chain, info.node, Part::window, 0, true);
  if (from) add_memory(chain, info.node, *from, true);
  if (to) add_memory(chain, info.node, *to, false);
  if (from && to && socket_of(info.node, *from) != socket_of(info.node, *to)) {
    add_part(chain, info.node, Part::socket, socket_of(info.node, *from), true);
  }
  return entry->second = flows_.add_path(path);
}

}  // namespace verbcheck::model::fabric
