// The parts of a NIC that deal with one request at a time, whatever its queue pair.
#pragma once

#include <list>
#include <unordered_map>

#include "model/fabric/world.hpp"

namespace verbcheck::model::fabric {

enum class Engine : std::uint8_t { send, receive };

class Engines {
 public:
  explicit Engines(World& world);

  // Queues `work` for `qp`, which reaches the engine at `arrival`, and returns when it is done.
  double hold(Engine engine, std::size_t port, QpId qp, double arrival, double work);

 private:
  struct Nic {
    std::array<double, 2> free_at{};
    std::array<ResourceId, 2> resources{};
    std::list<QpId> cached;  // The most recently used first.
  };

  bool misses_cache(Nic& nic, QpId qp);

  World& world_;
  std::vector<Nic> nics_;
  std::unordered_map<QpId, std::pair<Nic*, std::list<QpId>::iterator>> cached_;
};

}  // namespace verbcheck::model::fabric
