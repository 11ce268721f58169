// Devices and their ports, and the faults that take ports, processes and calls.
#include <fmt/core.h>

#include "exec/device/verbs_device.hpp"

namespace verbcheck::exec {

VerbsDevice::Surroundings::Surroundings(VerbsDevice& owner, model::Timeline* timeline)
    : World(owner.layout_, owner.costs_, owner.chooser_, 0, timeline), owner_(owner) {
  attach(owner.device_);
}

// A process cannot see its own death, and the command's would leave nobody to judge the run.
std::vector<NodeId> VerbsDevice::Surroundings::mortal_nodes(NodeId requester, NodeId responder) const {
  const auto process = [this](NodeId context) { return owner_.contexts_[index_of(context)].process; };
  if (process(requester) == process(responder)) return {};
  std::vector<NodeId> ends{requester, responder};
  std::erase_if(ends, [&](NodeId context) { return process(context) == 0 || !owner_.is_open(context); });
  return ends;
}

// Each context on the port gets its own event.
void VerbsDevice::Surroundings::set_port(NodeId host, std::uint32_t nic, bool is_up) {
  for (std::size_t i = 0; i < owner_.contexts_.size(); ++i) {
    if (owner_.contexts_[i].port.index != wiring.port_of(host, nic)) continue;
    owner_.change_port(id_at<NodeId>(i), is_up);
    owner_.look_for_async_events(id_at<NodeId>(i));
  }
}

void VerbsDevice::change_port(NodeId context, bool is_up) {
  const model::Event change{is_up ? model::EventKind::port_up : model::EventKind::port_down,
                            static_cast<std::uint32_t>(context), port_of(context).nic};
  if (device_.allows(change)) device_.perform(change, memory_);
}

std::string VerbsDevice::Surroundings::qp_name(QpId qp) const {
  return fmt::format("{:#x}", number_of(owner_.send_queues_[index_of(qp)].qp, owner_.link_));
}

std::string VerbsDevice::Surroundings::node_name(NodeId node) const {
  return "the process with the queue pair on " + owner_.device_name(node);
}

void VerbsDevice::kill_process(NodeId context) {
  const std::uint32_t process = contexts_[index_of(context)].process;
  victims_.push_back(context);
  note_change(context);  // The supervisor looks for victims only after a change.
  for (std::size_t i = 0; i < contexts_.size(); ++i) {
    if (contexts_[i].process == process) close(id_at<NodeId>(i));
  }
}

Port VerbsDevice::port_at(std::uint32_t node, std::uint32_t nic) const {
  return {static_cast<std::uint32_t>(world_.wiring.port_of(id_at<NodeId>(node), nic)), node, nic, link_};
}

VerbsDevice::Reply VerbsDevice::devices_of(std::uint32_t node) const {
  return {{.value = layout_.nodes[node].hardware.nic_count, .port = port_at(node, 0)}};
}

// A forked child can be on another node than the one whose devices its parent has listed.
VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::ChooseDevice& asked) {
  Port& port = contexts_[index_of(caller.context)].port;
  if (asked.nic >= layout_.nodes[port.node].hardware.nic_count)
    throw CallRefused{ENODEV, fmt::format("{} has no NIC {}", layout_.nodes[port.node].name, asked.nic)};
  port = port_at(port.node, asked.nic);
  if (!nics_.is_port_up(port.index)) change_port(caller.context, false);
  // A context gets no event from before it was opened.
  while (device_.take_async_event(caller.context)) {
  }
  ++devices_opened_;
  if (asked.shadow && asked.shadow->scale < std::numeric_limits<std::uint64_t>::digits) {
    contexts_[index_of(caller.context)].shadow = asked.shadow;
    has_sanitized_processes_ = true;
  }
  return {{.port = port}};
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::QueryPort&) {
  return {{.value = device_.node(caller.context).ports_down.has(port_of(caller.context).nic) ? 0U : 1U}};
}

void VerbsDevice::risk_failure(Caller caller, std::string_view verb) {
  using model::ChoiceKind;
  const std::uint32_t process = contexts_[index_of(caller.context)].process;
  const std::uint64_t number = processes_[process].allocations++;
  // Programs allocate before they send, so calls would take nearly every fault from the other kinds.
  const auto is_turn_of_calls = [this](ChoiceKind, model::Random&) -> std::uint64_t {
    model::Random random(chooser_.style(ChoiceKind::failed_call).bits() + faults_so_far());
    return random.below(fault_kinds_) == 0 ? 1 : 0;
  };
  const auto fault = call_pace_.offer({ChoiceKind::failed_call}, {process, number}, false, is_turn_of_calls);
  if (!fault) return;
  ++failed_calls_;
  chooser_.explain(
      {fault->key, fmt::format("{} fails with ENOMEM", verb), {{"called", caller.context, caller.site}}});
  throw CallRefused{ENOMEM, "the fault failed-call was injected"};
}

}  // namespace verbcheck::exec
