// What stands behind the pointers that programs hold.
#pragma once

#include <memory>

#include "../libibverbs/tombstones.hpp"
#include "process.hpp"

namespace verbcheck::exec::cm {

struct Channel : rdma_event_channel {
  Channel();
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  ChannelId id{};
  Descriptor readable;
};

struct Identifier : rdma_cm_id {
  Id id{};
  std::unique_ptr<Channel> own_channel;  // A synchronous id has one, and its calls wait for their events.
  unsigned unacknowledged = 0;
  bool is_bound = false;
  bool shares_port = false;
  std::uint8_t ack_timeout = 14;
  ibv_sa_path_rec path{};

  std::optional<Terms> peer_terms;
  // For the queue pair. The peer's terms set them, and rdma_accept may change them.
  std::uint8_t responder_resources = RDMA_MAX_RESP_RES;
  std::uint8_t initiator_depth = RDMA_MAX_INIT_DEPTH;
  std::uint8_t retry_count = 0;

  std::optional<ibv_qp_init_attr> for_requests;  // From rdma_create_ep, on a listener.
  static constexpr const char* what = "an rdma_cm_id";
  Tombstone tombstone;
};

inline Identifier& self(rdma_cm_id* id) { return *static_cast<Identifier*>(id); }
// How a call begins. Another thread may run first, and destroy the id.
inline Identifier& enter(const char* verb, rdma_cm_id* id) {
  switch_point(verb);
  require_alive(self(id), verb);
  return self(id);
}
inline Channel& self(rdma_event_channel* channel) { return *static_cast<Channel*>(channel); }

inline bool is_datagram(const Identifier& id) { return id.qp_type == IBV_QPT_UD; }
// There the server moves the queue pairs to RTS and to ERR, as the kernel does.
inline bool is_iwarp() { return Process::current().port().is_iwarp(); }

// ---- ids.cpp
Identifier& create_id(rdma_event_channel* channel, void* context, rdma_port_space space, ibv_qp_type type);
void migrate(Identifier& id, rdma_event_channel* channel);

// ---- addresses.cpp
Endpoint endpoint_of(const sockaddr* address);
void attach_device(Identifier& id, const Endpoint& own);
void set_peer(Identifier& id, const Endpoint& peer);
void set_path(Identifier& id);

// ---- events.cpp
// Ends a call of a synchronous id: waits for its event, and fails if that is a failure.
void await_outcome(Identifier& id);
void ask_and_await(Identifier& id, const Question& question);  // Only asks, unless the id is synchronous.
void acknowledge_kept_event(Identifier& id);

// ---- queues.cpp
// These do nothing if the program keeps its queue pair to itself.
void make_ready(Identifier& id);
void flush(Identifier& id);

}  // namespace verbcheck::exec::cm
