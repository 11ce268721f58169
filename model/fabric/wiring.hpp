// The route from one memory to another: over sockets, PCIe switches and NICs, and between those over the
// network.
#pragma once

#include <array>
#include <deque>
#include <map>
#include <unordered_map>

#include "model/fabric/flows.hpp"
#include "model/fabric/network/topology.hpp"
#include "model/profiles/costs.hpp"
#include "transport/layout.hpp"

namespace verbcheck::model::fabric {

// A socket's memory, or a GPU's.
struct MemoryId {
  MemoryKind kind = MemoryKind::host;
  std::uint32_t index = 0;

  auto operator<=>(const MemoryId&) const = default;  // NOLINT(modernize-use-nullptr): misreads the default
};

// One end of a route: a NIC, and a memory of its node.
struct Endpoint {
  NodeId node{};
  std::uint32_t nic = 0;
  MemoryId memory;

  auto operator<=>(const Endpoint&) const = default;  // NOLINT(modernize-use-nullptr): likewise
};

struct Route {
  Endpoint from;
  Endpoint to;
  std::size_t from_port = 0;
  std::size_t to_port = 0;
  PathId path{};
  double time_per_byte = 0;   // With no other traffic.
  double wire_latency = 0;    // From inside one NIC to inside the other, for a packet without payload.
  double source_latency = 0;  // Added to a DMA at that end, one way, by switches and sockets.
  double target_latency = 0;
  double buffering = 0;  // For each byte of a message's last packet.
  // The links for which a packet can wait in a switch, on its way and on that of its acknowledgement.
  InlineList<LinkId, 5> queues;
  InlineList<LinkId, 5> return_queues;
  const Route* alternative = nullptr;  // The next that adaptive routing may take in its place.
};

// How a thread's bulk access is limited.
enum class Access : std::uint8_t { cached, uncached, combining };

double bandwidth_of(Access access, const Costs& costs);

class Wiring {
 public:
  Wiring(const Layout& layout, const Costs& costs, std::uint64_t seed, EventQueue& event_queue,
         BusyTimes& busy_times);

  Flows& flows() { return flows_; }
  const Flows& flows() const { return flows_; }
  std::size_t port_of(NodeId node, std::uint32_t nic) const { return first_ports_[index_of(node)] + nic; }
  std::string nic_name(NodeId node, std::uint32_t nic) const;
  std::uint32_t socket_of_nic(NodeId node, std::uint32_t nic) const {
    return nic_attachment(node, nic).socket;
  }
  std::uint32_t socket_of(NodeId node, MemoryId memory) const {
    return memory_attachment(node, memory).socket;
  }

  bool has_nvlink(NodeId node, MemoryId from, MemoryId to) const;

  // The reference stays valid. ECMP hashes `connection`, which should be the same at both of its ends.
  const Route& route(const Endpoint& from, const Endpoint& to, QpId connection);
  // The route or the alternative to it that a message should take now.
  const Route& least_loaded(const Route& route) const;
  // How long a packet that left now would wait in switches. Pass a route's `queues` or `return_queues`.
  double queue_delay(std::span<const LinkId> queues) {
    return flows_.may_have_queues() ? flows_.queue_delay(queues) : 0;
  }
  // For a copy by `thread`; either memory may be missing. The thread's core is one of the links, and is
  // charged to `resource`.
  PathId copy_path(ThreadId thread, std::optional<MemoryId> from, std::optional<MemoryId> to, Access access,
                   ResourceId resource);

  // Flows count bytes as they are on the wire, with the headers of their packets.
  double wire_bytes(ByteCount payload) const {
    const ByteCount packets = payload <= mtu_ ? 1 : (payload - 1) / mtu_ + 1;
    return static_cast<double>(payload) + costs_.header * static_cast<double>(packets);
  }
  double bulk_bytes(ByteCount payload) const { return static_cast<double>(payload) * inflation_; }

 private:
  enum class Part : std::uint8_t { memory, socket, pcie_switch, gpu, nic, window, nvlink };

  // Where a NIC, a GPU or a socket's memory is plugged in.
  struct Attachment {
    std::uint32_t socket = 0;
    std::optional<std::uint32_t> pcie_switch;
  };

  struct NetworkLink {
    LinkId id{};
    double capacity = 0;  // Of one cable.
    double latency = 0;
  };

  Attachment attachment(NodeId node, std::uint32_t index, std::uint32_t count) const;
  Attachment nic_attachment(NodeId node, std::uint32_t nic) const;
  Attachment memory_attachment(NodeId node, MemoryId memory) const;

  LinkId new_link(double gigabits_per_second, ResourceId resource);
  void add_part(std::vector<LinkId>& chain, NodeId node, Part part, std::uint32_t index, bool upwards);
  void add_memory(std::vector<LinkId>& chain, NodeId node, MemoryId memory, bool is_read);
  double add_dma(std::vector<LinkId>& chain, const Endpoint& endpoint, bool is_read);
  void add_nvlink(std::vector<LinkId>& chain, NodeId node, MemoryId from, MemoryId to);
  const NetworkLink& network_link(const Way& way, std::size_t hop, const Endpoint& from, const Endpoint& to);
  void note_sender(LinkId last_link, const Route& route);
  void add_network(PathSpec& path, Route& route, const Way& way, const Way& way_back);
  Route& add_route(const Endpoint& from, const Endpoint& to, const Way& way, const Way& way_back);

  const Layout& layout_;
  const Costs& costs_;
  BusyTimes& busy_times_;
  std::uint64_t seed_;
  std::unique_ptr<Topology> topology_;
  Flows flows_;
  ByteCount mtu_;
  double inflation_;  // Wire bytes for each byte of a full packet.
  double buffer_;
  std::vector<std::size_t> first_ports_;
  std::unordered_map<NetworkLinkId, NetworkLink> network_links_;
  std::map<std::array<std::uint32_t, 4>, LinkId> parts_;
  // Of each receiver's link that has had a sender: its port, until there is a second.
  std::map<LinkId, std::optional<std::size_t>> only_senders_;
  std::deque<Route> routes_;
  std::map<std::tuple<Endpoint, Endpoint, QpId>, const Route*> first_routes_;
  std::map<std::tuple<ThreadId, std::optional<MemoryId>, std::optional<MemoryId>, Access>, PathId>
      copy_paths_;
};

}  // namespace verbcheck::model::fabric
