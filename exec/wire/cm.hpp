// What the replacement librdmacm asks of the server, over a socket of its own for each process. As in the
// kernel, the server matches the two ends and queues their events, and the library sets up the queue pairs.
#pragma once

#include <rdma/rdma_cma.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "exec/wire/endpoint.hpp"
#include "exec/wire/port.hpp"

namespace verbcheck::exec::cm {

// Follows the name of the supervisor's socket.
inline constexpr const char* socket_suffix = "-cm";

enum class Id : std::uint32_t { none };
enum class ChannelId : std::uint32_t { none };

// What one end tells the other, in its own view.
struct Terms {
  Port port;
  std::uint32_t qp_number = 0;
  std::uint8_t responder_resources = 0;
  std::uint8_t initiator_depth = 0;
  std::uint8_t flow_control = 0;
  std::uint8_t retry_count = 0;
  std::uint8_t rnr_retry_count = 0;
  std::uint8_t has_srq = 0;
  std::uint8_t private_size = 0;
  std::array<std::uint8_t, 255> private_data{};
};

struct Event {
  rdma_cm_event_type type{};
  Id id{};
  int status = 0;
  Terms terms;
  // These three are for a request, which brings a new id.
  Id listener{};
  Endpoint own;
  Endpoint peer;
};

// Answers with the port that the node's IP addresses belong to.
struct FindPort {
  static constexpr std::string_view verb = "rdma_get_devices";
};

// The answer brings a descriptor that is readable while the channel has events.
struct CreateChannel {
  static constexpr std::string_view verb = "rdma_create_event_channel";
};
struct DestroyChannel {
  static constexpr std::string_view verb = "rdma_destroy_event_channel";
  ChannelId channel{};
};
struct TakeEvent {
  static constexpr std::string_view verb = "rdma_get_cm_event";
  ChannelId channel{};
};

struct CreateId {
  static constexpr std::string_view verb = "rdma_create_id";
  ChannelId channel{};
  rdma_port_space space{};
  bool is_datagram = false;
};
struct Migrate {
  static constexpr std::string_view verb = "rdma_migrate_id";
  Id id{};
  ChannelId channel{};
};
struct DestroyId {
  static constexpr std::string_view verb = "rdma_destroy_id";
  Id id{};
};

// Answers with the port, which it picks if that is 0.
struct Bind {
  static constexpr std::string_view verb = "rdma_bind_addr";
  Id id{};
  Endpoint own;
  bool shares_port = false;
};
struct Listen {
  static constexpr std::string_view verb = "rdma_listen";
  Id id{};
};
struct ResolveAddress {
  static constexpr std::string_view verb = "rdma_resolve_addr";
  Id id{};
  Endpoint own;
  Endpoint peer;
  bool is_reachable = false;
};
struct ResolveRoute {
  static constexpr std::string_view verb = "rdma_resolve_route";
  Id id{};
};

struct Connect {
  static constexpr std::string_view verb = "rdma_connect";
  Id id{};
  Terms terms;
};
struct Accept {
  static constexpr std::string_view verb = "rdma_accept";
  Id id{};
  Terms terms;
};
struct Reject {
  static constexpr std::string_view verb = "rdma_reject";
  Id id{};
  Terms terms;
};
struct Establish {
  static constexpr std::string_view verb = "rdma_establish";
  Id id{};
};
struct Disconnect {
  static constexpr std::string_view verb = "rdma_disconnect";
  Id id{};
};

using Question =
    std::variant<FindPort, CreateChannel, DestroyChannel, TakeEvent, CreateId, Migrate, DestroyId, Bind,
                 Listen, ResolveAddress, ResolveRoute, Connect, Accept, Reject, Establish, Disconnect>;

struct Answer {
  int error = 0;
  std::uint32_t value = 0;
  std::optional<Event> event;
  Port port;
};

}  // namespace verbcheck::exec::cm
