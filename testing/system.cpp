#include "testing/system.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "testing/engine/plan.hpp"

namespace verbcheck::testing {
namespace {

using engine::declared;
using engine::Plan;
using engine::refuse;

const std::string& name_in(const std::string& name) { return name; }
const std::string& name_in(const auto& info) { return info.name; }

// Reports and outcomes tell things apart by their names.
template <class Id, class Info>
Id add_named(std::vector<Info>& list, Info added, std::string_view kind, Where where) {
  const auto clashes = [&](const Info& other) {
    if constexpr (std::is_same_v<Info, ObjectInfo>) {
      if (other.node != added.node) return false;
    }
    return name_in(other) == name_in(added);
  };
  if (name_in(added).empty()) refuse(where, fmt::format("the {} needs a name", kind));
  if (std::ranges::any_of(list, clashes)) {
    refuse(where, fmt::format("another {} is named '{}' already", kind, name_in(added)));
  }
  list.push_back(std::move(added));
  return id_at<Id>(list.size() - 1);
}

void set_up(Plan& plan, NodeId node, Operation operation, Where where) {
  plan.layout.setup.push_back({node, std::move(operation), plan.sites->of(where)});
}

void use(Plan& plan, Feature feature, Where where) {
  std::vector<FeatureUse>& uses = plan.layout.features;
  if (std::ranges::count(uses, feature, &FeatureUse::feature) == 0) {
    uses.push_back({feature, plan.sites->of(where)});
  }
}

CqId add_cq(Plan& plan, NodeId node, std::string name, std::uint32_t depth, Where where) {
  declared(plan.layout.nodes, node, "node", where);
  if (depth == 0) refuse(where, "a CQ needs a depth of at least 1");
  const auto id = add_named<CqId>(plan.layout.cqs, {std::move(name), node}, "CQ", where);
  set_up(plan, node, op::CreateCq{id, {depth}}, where);
  return id;
}

QpSpec spec_of(Plan& plan, NodeId node, const std::string& name, const EndOptions& options, Where where) {
  if (options.send_depth == 0) refuse(where, "send_depth must be at least 1");
  if (options.rnr_retry > retry_for_ever) refuse(where, "rnr_retry must be from 0 to 7");
  const std::uint32_t nics = plan.layout.nodes[index_of(node)].hardware.nic_count;
  if (options.nic >= nics) refuse(where, fmt::format("nic must be below {}, the node's count", nics));
  if (options.service != Service::rc)
    use(plan, options.service == Service::uc ? Feature::uc : Feature::ud, where);
  std::uint32_t receives = std::max(options.recv_depth, 1U);
  if (options.srq) {
    plan.require_on(node, declared(plan.layout.srqs, *options.srq, "SRQ", where), where);
    receives = plan.srq_depths[index_of(*options.srq)];
  }
  const auto cq = [&](const std::optional<Cq>& given, const char* suffix, std::uint32_t depth) {
    return given ? plan.cq_on(node, *given, where) : add_cq(plan, node, name + suffix, depth, where);
  };
  return {.service = options.service,
          .send_cq = cq(options.send_cq, ".send", options.send_depth),
          .recv_cq = cq(options.recv_cq, ".recv", receives),
          .srq = options.srq,
          .send_depth = options.send_depth,
          .recv_depth = options.recv_depth,
          .max_inline = options.max_inline,
          .max_reads = options.max_reads,
          .max_incoming_reads = options.max_reads,
          .rnr_retry = options.rnr_retry,
          .nic = options.nic};
}

}  // namespace

System::System(std::string name, Where where) : plan_(std::make_unique<Plan>()) {
  plan_->name = std::move(name);
  plan_->where = where;
}

System::System(System&&) noexcept = default;
System& System::operator=(System&&) noexcept = default;
System::~System() = default;

NodeId System::node(std::string name, CpuModel cpu, Where where) {
  return node(std::move(name), NodeOptions{.cpu = cpu}, where);
}

NodeId System::node(std::string name, const NodeOptions& options, Where where) {
  constexpr std::uint32_t most_parts = 1024;
  if (std::min(options.nics, options.gpus) == 0 || std::max(options.nics, options.gpus) > most_parts)
    refuse(where, fmt::format("a node has 1 to {} NICs, and as many GPUs", most_parts));
  if (options.cpu == CpuModel::arm) use(*plan_, Feature::weak_cpu, where);
  const NodeHardware hardware{.nic_count = options.nics, .gpu_count = options.gpus};
  return add_named<NodeId>(plan_->layout.nodes,
                           {std::move(name), options.cpu, options.pinned_limit, hardware}, "node", where);
}

Buffer System::buffer(NodeId node, std::string name, ByteCount size, const BufferOptions& options,
                      Where where) {
  constexpr ByteCount largest = ByteCount{1} << 38;
  const std::uint32_t gpus = declared(plan_->layout.nodes, node, "node", where).hardware.gpu_count;
  if (options.gpu >= gpus) refuse(where, fmt::format("gpu must be below {}, the node's count", gpus));
  if (options.gpu != 0 && options.memory != MemoryKind::gpu)
    refuse(where, "gpu is for a buffer in GPU memory");
  if (options.memory == MemoryKind::gpu) use(*plan_, Feature::gpu_memory, where);
  if (size == 0 || size > largest) refuse(where, fmt::format("a buffer has 1 byte to 256 GiB, not {}", size));
  const auto id = add_named<BufferId>(plan_->layout.buffers, {std::move(name), node}, "buffer", where);
  set_up(*plan_, node, op::CreateBuffer{id, {size, options.fill, options.value, options.memory, options.gpu}},
         where);
  if (options.registered)
    set_up(*plan_, node, op::Register{{{id}, size, options.rights, options.relaxed}}, where);
  return {{id}, size};
}

Cq System::cq(NodeId node, std::string name, std::uint32_t depth, Where where) {
  const CqId id = add_cq(*plan_, node, std::move(name), depth, where);
  return {{id, id}};
}

SrqId System::srq(NodeId node, std::string name, std::uint32_t depth, Where where) {
  declared(plan_->layout.nodes, node, "node", where);
  if (depth == 0) refuse(where, "an SRQ needs a depth of at least 1");
  const auto id = add_named<SrqId>(plan_->layout.srqs, {std::move(name), node}, "SRQ", where);
  plan_->srq_depths.push_back(depth);
  use(*plan_, Feature::srq, where);
  set_up(*plan_, node, op::CreateSrq{id, {depth}}, where);
  return id;
}

Connection System::connect(const std::string& name, NodeId a, NodeId b, const EndOptions& both, Where where) {
  return connect(name, a, both, b, both, where);
}

Connection System::connect(const std::string& name, NodeId a, const EndOptions& at_a, NodeId b,
                           const EndOptions& at_b, Where where) {
  if (at_a.service != at_b.service) refuse(where, "both ends need the same service");
  const auto lacks_peer = [](const EndOptions& own, const EndOptions& other) {
    return own.state == EndState::connected && other.state == EndState::absent;
  };
  if (lacks_peer(at_a, at_b) || lacks_peer(at_b, at_a))
    refuse(where, "an end cannot start connected to one that is absent");
  Connection connection;
  const auto add_end = [&](std::size_t end, NodeId node, const std::string& own, const EndOptions& options) {
    declared(plan_->layout.nodes, node, "node", where);
    const auto id = connection.ends[end] =
        add_named<QpId>(plan_->layout.qps, {own, node}, "connection", where);
    const QpSpec spec = spec_of(*plan_, node, own, options, where);
    connection.send.ends[end] = spec.send_cq;
    connection.recv.ends[end] = spec.recv_cq;
    plan_->qp_specs.push_back(spec);
    if (options.state != EndState::absent) set_up(*plan_, node, op::CreateQp{id, spec}, where);
  };
  add_end(0, a, name, at_a);
  add_end(1, b, a == b ? "peer(" + name + ")" : name, at_b);
  if (at_a.state == EndState::connected)
    set_up(*plan_, a, op::Connect{connection.ends[0], connection.ends[1]}, where);
  if (at_b.state == EndState::connected)
    set_up(*plan_, b, op::Connect{connection.ends[1], connection.ends[0]}, where);
  return connection;
}

void System::thread(NodeId node, std::string name, std::function<void(Thread&)> function, Where where) {
  declared(plan_->layout.nodes, node, "node", where);
  if (!function) refuse(where, "the thread needs a function");
  add_named<ThreadId>(plan_->layout.threads, {std::move(name), node}, "thread", where);
  plan_->bodies.push_back({std::move(function), where});
}

SignalId System::signal(std::string name, Where where) {
  return add_named<SignalId>(plan_->layout.signals, std::move(name), "signal", where);
}

BarrierId System::barrier(std::string name, std::vector<std::string> threads, Where where) {
  const auto id = add_named<BarrierId>(plan_->layout.barriers, {std::move(name)}, "barrier", where);
  plan_->meetings.push_back({std::move(threads), where});
  return id;
}

MeasureId System::measure(std::string name, Where where) {
  return add_named<MeasureId>(plan_->layout.measures, std::move(name), "measure", where);
}

ObservableId System::observable(std::string name, Where where) {
  return add_named<ObservableId>(plan_->layout.observed, std::move(name), "observable", where);
}

void System::observe_at_end(std::string name, Word word, Where where) {
  declared(plan_->layout.buffers, word.at.buffer, "buffer", where);
  plan_->final_words.push_back({observable(std::move(name), where), word, plan_->sites->of(where)});
}

void System::check_at_end(const Condition& condition, Where where) {
  declared(plan_->layout.buffers, condition.at.buffer, "buffer", where);
  plan_->final_checks.push_back({condition, plan_->sites->of(where)});
}

void System::allow(ViolationKind kind, Where where) {
  if (kind != ViolationKind::buffer_in_use && kind != ViolationKind::completion_error) {
    refuse(where,
           fmt::format("only buffer-in-use and completion-error can be allowed, not {}", name_of(kind)));
  }
  plan_->layout.allowed.add(kind);
}

void System::faults(FaultPlan plan, Where where) {
  for (const NodeId node : plan.mortal) declared(plan_->layout.nodes, node, "node", where);
  if (plan.budget > 0 && !plan.kinds.empty()) use(*plan_, Feature::faults, where);
  plan_->faults = std::move(plan);
}

void System::network(std::string description, Where where) {
  plan_->network = {std::move(description), where};
}

}  // namespace verbcheck::testing
