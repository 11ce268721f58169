#include "real/node/node.hpp"

#include <algorithm>

namespace verbcheck::real {
namespace {

template <class T>  // real/unsupported.cpp refuses a program that has one.
concept WindowOperation = is_any_of<T, op::AllocateWindow, op::NextWindowKey, op::FreeWindow>;

std::uint32_t count_on(NodeId node, const auto& infos) {
  return std::count_if(infos.begin(), infos.end(), [&](const auto& info) { return info.node == node; });
}

template <class Object, class Id>
Object* find(const std::vector<std::unique_ptr<Object>>& objects, Id id) {
  return index_of(id) < objects.size() ? objects[index_of(id)].get() : nullptr;
}

}  // namespace

Node::Node(const Layout& layout, NodeId id, const DeviceTraits& profile, std::span<Nic> nics,
           Directory& directory)
    : layout_(layout),
      id_(id),
      profile_(profile),
      nics_(nics),
      directory_(directory),
      shared_(count_on(id, layout.threads) > 1),
      qp_count_(count_on(id, layout.qps)),
      memory_(layout, id),
      cqs_(layout.cqs.size()),
      srqs_(layout.srqs.size()),
      qps_(layout.qps.size()),
      qps_by_number_(nics.size()) {}

void Node::require_valid(bool condition, const char* otherwise) {
  if (!condition) throw Violation(ViolationKind::invalid_request, otherwise);
}

QueuePair& Node::qp(QpId id) {
  QueuePair* pair = find(qps_, id);
  require_valid(pair != nullptr && pair->state != QpState::absent, "this node has no such queue pair");
  return *pair;
}

CompletionQueue& Node::cq(CqId id) {
  CompletionQueue* queue = find(cqs_, id);
  require_valid(queue != nullptr, "this node has no such CQ");
  return *queue;
}

SharedQueue& Node::srq(SrqId id) {
  SharedQueue* queue = find(srqs_, id);
  require_valid(queue != nullptr, "this node has no such shared receive queue");
  return *queue;
}

Reply Node::manage(const Operation& operation, Site site) {
  as_set_up_ = false;
  Reply reply;
  std::visit(Overloaded{
                 [&](const op::CreateBuffer& create) {
                   directory_.publish(
                       msg::Buffer{create.buffer, memory_.create(create.buffer, create.spec).address()});
                 },
                 [&](const op::Register& request) {
                   reply.value = static_cast<std::int64_t>(register_region(request));
                 },
                 [&](const op::Deregister& request) { deregister(request); },
                 [&](const op::Remap& remap) { memory_.pages(remap.buffer).remap(); },
                 [&](const op::CreateCq& create) { create_cq(create.cq, create.spec, site); },
                 [&](const op::DestroyCq& destroy) { destroy_cq(destroy.cq); },
                 [&](const op::CreateSrq& create) { create_srq(create.srq, create.spec, site); },
                 [&](const op::ArmSrq& arm) {
                   ibv_srq_attr attributes{.srq_limit = arm.limit};
                   require(ibv_modify_srq(srq(arm.srq).handle.get(), &attributes, IBV_SRQ_LIMIT),
                           "arm an SRQ");
                 },
                 [&](const op::CreateQp& create) { create_qp(create.qp, create.spec, site); },
                 [&](const op::Connect& request) { connect(request.qp, request.peer, site); },
                 [&](const op::ChangeQp& change) { change_qp(change.qp, change.change); },
                 [](const WindowOperation auto&) { throw std::logic_error("memory windows are refused"); },
                 [](const op::NeedsThread auto&) { throw std::logic_error("this operation needs a thread"); },
             },
             operation);
  return reply;
}

bool Node::reusable() const {
  const auto is_idle = [](const std::unique_ptr<QueuePair>& pair) {
    return !pair || (pair->sends.outstanding() == 0 && pair->receives.outstanding() == 0);
  };
  const auto is_empty = [](const std::unique_ptr<SharedQueue>& queue) {
    return !queue || queue->receives.outstanding() == 0;
  };
  return as_set_up_ && std::all_of(qps_.begin(), qps_.end(), is_idle) &&
         std::all_of(srqs_.begin(), srqs_.end(), is_empty);
}

void Node::rewind() {
  memory_.restore();
  for (const auto& queue : cqs_) {
    if (!queue) continue;
    queue->entries.clear();
    queue->polled = 0;
  }
  for (const auto& queue : srqs_) {
    if (queue) queue->receives.reset(queue->spec.depth);
  }
  for (const auto& pair : qps_) {
    if (pair) start_anew(*pair);
  }
}

}  // namespace verbcheck::real
