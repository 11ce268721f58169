#pragma once

#include <map>

#include "real/device/connection_manager.hpp"
#include "real/device/pages.hpp"
#include "real/device/port.hpp"

namespace verbcheck::real {

struct Domain {
  PdHandle pd;
  // The backend's own word, which peers read to learn that their requests have landed.
  Pages scratch{{.size = word_size}};
  MrHandle scratch_region;
};

// One node's use of a device. Nodes in one process share no context, so that keys and asynchronous events
// stay their own, as between machines.
class Nic {
 public:
  explicit Nic(Port port);

  const Port& port() const { return port_; }
  const DeviceTraits& traits() const { return traits_; }
  ibv_context* context() const { return context_.get(); }
  const Domain& domain(std::uint32_t number);
  // Starts listening at the first call.
  ConnectionManager& connection_manager();
  void poll_connections();

 private:
  Port port_;
  DeviceTraits traits_;
  ContextHandle context_;
  std::map<std::uint32_t, Domain> domains_;
  std::unique_ptr<ConnectionManager> connection_manager_;
};

}  // namespace verbcheck::real
