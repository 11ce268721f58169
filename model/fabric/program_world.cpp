#include "model/fabric/program_world.hpp"

namespace verbcheck::model::fabric {

ProgramWorld::ProgramWorld(const Program& program, const DeviceTraits& traits, const Costs& run_costs,
                           Chooser& run_chooser, std::uint64_t seed, Records records)
    : World(program.layout(), run_costs, run_chooser, seed, records.timeline),
      execution_(program, traits),
      schedule_(records.schedule) {
  attach(execution_.device());
  execution_.forgo_stale_loads();
  if (schedule_ == nullptr) connect_directly(execution_);
  for (const SetupStep& step : layout.setup) {
    if (const auto* creation = std::get_if<op::CreateBuffer>(&step.operation)) note_buffer(*creation);
  }
}

void ProgramWorld::perform(const Event& event) {
  if (schedule_ != nullptr) record(event);
  execution_.happen(event);
}

void ProgramWorld::record(const Move& move) { schedule_->push_back(move); }

std::vector<NodeId> ProgramWorld::mortal_nodes(NodeId, NodeId) const {
  std::vector<NodeId> nodes = layout.faults.mortal;
  std::erase_if(nodes, [this](NodeId node) { return device().is_dead(node); });
  return device().may_have(Fault::dead_peer) ? nodes : std::vector<NodeId>{};
}

bool ProgramWorld::may_flap(const QueuePair& end) const {
  return device().allows({EventKind::port_down, static_cast<std::uint32_t>(end.node), end.spec.nic});
}

// This does not count as activity, so a port that comes back after the last move does not make the run
// longer.
void ProgramWorld::set_port(NodeId host, std::uint32_t nic, bool is_up) {
  perform({is_up ? EventKind::port_up : EventKind::port_down, static_cast<std::uint32_t>(host), nic});
  watches.wake(topic(host));
}

std::string ProgramWorld::qp_name(QpId qp) const {
  return index_of(qp) < layout.qps.size() ? name_of(layout.qps[index_of(qp)]) : std::to_string(index_of(qp));
}

}  // namespace verbcheck::model::fabric
