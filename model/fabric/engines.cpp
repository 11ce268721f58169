#include "model/fabric/engines.hpp"

namespace verbcheck::model::fabric {

Engines::Engines(World& world) : world_(world) {
  for (std::size_t node = 0; node < world.layout.nodes.size(); ++node) {
    for (std::uint32_t nic = 0; nic < world.layout.nodes[node].hardware.nic_count; ++nic) {
      const std::string name = world.wiring.nic_name(id_at<NodeId>(node), nic);
      nics_.push_back(
          {.resources = {world.busy_times.add_resource(Limiter::nic, "NIC send engine of " + name),
                         world.busy_times.add_resource(Limiter::nic, "NIC receive engine of " + name)}});
    }
  }
}

double Engines::hold(Engine engine, std::size_t port, QpId qp, double arrival, double work) {
  Nic& nic = nics_[port];
  if (world_.costs.qp_cache > 0 && misses_cache(nic, qp)) work += world_.costs.qp_cache_miss;
  work = world_.jittered(work);
  world_.busy_times.charge(nic.resources[index_of(engine)], work);
  double& free_at = nic.free_at[index_of(engine)];
  return free_at = std::max(free_at, arrival) + work;
}

// Connecting leaves a queue pair in the cache, so only a full one misses.
[[gnu::noinline]] bool Engines::misses_cache(Nic& nic, QpId qp) {
  const auto [entry, is_new] = cached_.try_emplace(qp);
  auto& [home, place] = entry->second;
  if (!is_new) home->cached.erase(place);
  home = &nic;
  place = nic.cached.insert(nic.cached.begin(), qp);
  if (static_cast<double>(nic.cached.size()) <= std::max(1.0, world_.costs.qp_cache)) return false;
  cached_.erase(nic.cached.back());
  nic.cached.pop_back();
  return true;
}

}  // namespace verbcheck::model::fabric
