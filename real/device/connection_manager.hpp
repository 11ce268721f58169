// RC connections that librdmacm makes. The queue pairs stay on the NIC's own context, and librdmacm knows
// them only by number. Nothing here blocks, and nothing happens except in `ConnectionManager::poll`.
#pragma once

#include <rdma/rdma_cma.h>

#include <map>
#include <random>

#include "real/clock.hpp"
#include "real/device/port.hpp"
#include "real/ranks/messages.hpp"

namespace verbcheck::real {

using CmIdHandle = Handle<rdma_cm_id, rdma_destroy_id>;

class CmConnection;

// Listens at an IP address of one port. It must outlive its connections.
class ConnectionManager {
 public:
  // Throws EnvironmentError if the port has no IP address.
  explicit ConnectionManager(Port port);

  // The bytes of a sockaddr.
  std::vector<std::uint8_t> listener() const;
  // Handles the events that have come.
  void poll();

 private:
  friend class CmConnection;

  CmIdHandle create_id(void* context) const;
  void set_traffic_class(rdma_cm_id* id) const;

  Port port_;
  Handle<rdma_event_channel, rdma_destroy_event_channel> channel_;
  CmIdHandle listener_;
  std::map<std::uint64_t, CmConnection*> by_ticket_;
  std::mt19937_64 tickets_{std::random_device()()};
};

// One end of a connection. Either it calls, or it accepts the call that presents its ticket. Destroying it
// disconnects.
class CmConnection {
 public:
  enum class State : std::uint8_t { idle, calling, accepted, established, failed };

  // `wanted` has the queue pair's timers, retry counts and limits. librdmacm supplies the path.
  CmConnection(ConnectionManager& manager, ibv_qp* qp, const ibv_qp_attr& wanted);
  CmConnection(const CmConnection&) = delete;
  CmConnection& operator=(const CmConnection&) = delete;
  ~CmConnection();

  // Random and never 0. Only the ranks know it, so nobody else can connect to the queue pair.
  std::uint64_t ticket() const { return ticket_; }
  // While idle or failed.
  void call(const msg::Endpoint& peer);

  State state() const { return state_; }
  Instant last_change() const { return last_change_; }
  std::uint64_t called_ticket() const { return called_ticket_; }
  const std::string& failure() const { return failure_; }

 private:
  friend class ConnectionManager;

  void accept(CmIdHandle id);
  void handle(rdma_cm_event_type event, int status);
  rdma_conn_param parameters() const;
  void make_ready();
  void enter(State state);

  ConnectionManager& manager_;
  ibv_qp* qp_;
  ibv_qp_attr wanted_;
  std::uint64_t ticket_;
  std::uint64_t called_ticket_ = 0;
  CmIdHandle id_;
  State state_ = State::idle;
  Instant last_change_;
  std::string failure_;
};

}  // namespace verbcheck::real
