#include "model/device/device.hpp"

namespace verbcheck::model {

Device::Device(const DeviceTraits& traits, ViolationKinds allowed, const FaultPlan& faults)
    : traits_(&traits),
      allowed_(allowed),
      faults_(std::make_shared<const FaultPlan>(faults)),
      faults_left_(faults.kinds.empty() ? 0 : faults.budget) {}

void Device::missing(const char* what) {
  throw Violation(ViolationKind::invalid_request,
                  std::string("the ") + what + " has been destroyed, or not yet created");
}

const NodeState& Device::node(NodeId id) const {
  static const NodeState untouched;
  return index_of(id) < nodes_.size() ? nodes_[index_of(id)] : untouched;
}

NodeState& Device::node_to_change(NodeId id) {
  if (nodes_.size() <= index_of(id)) nodes_.resize(index_of(id) + 1);
  return nodes_[index_of(id)];
}

void Device::describe(Fingerprint& print) const {
  print.add(faults_left_, nodes_.size(), qps_.size(), cqs_.size(), srqs_.size(), gpu_stores_.size());
  regions_.describe(print);
  for (std::size_t place = 0; place < nodes_.size(); ++place) {
    const NodeState& state = nodes_[print.at<NodeId>(place)];
    print.add(state.async_events.size() << 1 | index_of(state.dead),
              state.in_atomic.size() << 32 | state.ports_down.size());
    for (const std::uint32_t nic : state.in_atomic) print.add(nic);
    for (const std::uint32_t nic : state.ports_down) print.add(nic);
    for (const AsyncEvent& event : state.async_events) {
      const bool is_of_qp = !is_port_event(event.kind) && event.kind != AsyncEventKind::srq_limit_reached;
      print.add(event.kind, is_of_qp ? print.name(id_at<QpId>(event.subject)) : event.subject);
    }
  }
  for (std::size_t place = 0; place < qps_.size(); ++place) qps_[print.at<QpId>(place)].describe(print);
  for (std::size_t place = 0; place < cqs_.size(); ++place) cqs_[print.at<CqId>(place)].describe(print);
  describe_deferred(print);
  for (const SharedReceiveQueue& shared : srqs_) {
    print.add(shared.limit, shared.spec.protection_domain);
    shared.receives.describe(print);
  }
  for (const GpuStore& store : gpu_stores_) {
    print.add(store.nic, store.key, store.extent.span.begin, store.extent.span.end);
    store.bytes.describe(print);
  }
}

}  // namespace verbcheck::model
