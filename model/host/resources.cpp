// The operations that manage buffers, regions and queues.
#include "model/host/machine.hpp"
#include "transport/support.hpp"

namespace verbcheck::model {
namespace {

std::optional<std::string> shortage_for(const RegionSpec& spec, const Device& device, NodeId node,
                                        const NodeInfo& info) {
  // Listing the keys is linear in the regions of all nodes.
  if (!info.pinned_limit && device.regions().count() < device.traits().limits.max_regions)
    return std::nullopt;
  const std::vector<Key> keys = device.regions().live_keys(node);
  ByteCount pinned = pinned_by(spec);
  for (const Key key : keys) pinned += pinned_by(device.regions().find(key)->spec);
  return shortage(info, keys.size(), pinned, device.traits());
}

}  // namespace

std::vector<Key> Machine::keys_of(NodeId node, const op::Deregister& request) const {
  if (request.key != Key::current) return {request.key};
  std::vector<Key> keys = device_.regions().live_keys(node);
  std::erase_if(keys, [&](Key key) { return device_.regions().find(key)->spec.at.buffer != request.buffer; });
  return keys;
}

Reply Machine::register_region(NodeId node, const op::Register& request) {
  if (const auto reason = shortage_for(request.spec, device_, node, layout_->nodes[index_of(node)])) {
    if (request.may_fail) return {};
    throw Violation(ViolationKind::resource_exhausted, *reason);
  }
  return {.value = static_cast<std::int64_t>(
              device_.register_region(node, request.spec, request.make_current, memory_))};
}

Reply Machine::manage(NodeId node, const Operation& operation) {
  Reply reply;
  std::visit(Overloaded{
                 [&](const op::CreateBuffer& create) { memory_.create(create.buffer, create.spec); },
                 [&](const op::Register& request) { reply = register_region(node, request); },
                 [&](const op::Deregister& request) {
                   for (const Key key : keys_of(node, request)) device_.deregister(node, key);
                 },
                 [&](const op::Remap& remap) { memory_.remap(remap.buffer); },
                 [&](const op::AllocateWindow& request) {
                   reply.value = 1 + static_cast<std::int64_t>(device_.allocate_window(node, request.spec));
                 },
                 [&](const op::NextWindowKey& request) {
                   reply.value = static_cast<std::int64_t>(device_.next_window_key(node, request.window));
                 },
                 [&](const op::FreeWindow& request) { device_.free_window(node, request.window); },
                 [&](const op::CreateCq& create) { device_.create_cq(node, create.cq, create.spec); },
                 [&](const op::DestroyCq& destroy) { device_.destroy_cq(destroy.cq); },
                 [&](const op::CreateSrq& create) { device_.create_srq(node, create.srq, create.spec); },
                 [&](const op::ArmSrq& arm) { device_.arm_srq(arm.srq, arm.limit); },
                 [&](const op::CreateQp& create) { device_.create_qp(node, create.qp, create.spec); },
                 [&](const op::Connect& connect) { device_.connect(connect.qp, connect.peer); },
                 [&](const op::ChangeQp& change) { device_.change_qp(change.qp, change.change); },
                 [](const op::NeedsThread auto&) { throw std::logic_error("this operation needs a thread"); },
             },
             operation);
  return reply;
}

}  // namespace verbcheck::model
