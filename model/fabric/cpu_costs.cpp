#include "model/fabric/cpu_costs.hpp"

#include "model/fabric/post_costs.hpp"

namespace verbcheck::model::fabric {
namespace {

// Up to this size, an access to the thread's own node is over too soon to compete for memory.
constexpr ByteCount largest_quick_access = 1024;

template <class... Kinds>
bool is_any(const Operation& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

}  // namespace

class CpuCosts::Visitor {
 public:
  Visitor(CpuCosts& cpu_costs, ThreadId thread, const Reply& reply)
      : cpu_costs_(cpu_costs),
        world_(cpu_costs.world_),
        costs_(world_.costs),
        thread_(thread),
        reply_(reply) {}

  StepCost operator()(const Operation& operation) { return std::visit(*this, operation); }

  [[gnu::always_inline]] StepCost operator()(const op::PostSend& post) {
    return post_all(post.qp, {&post.request, 1});
  }
  StepCost operator()(const op::PostChain& post) {
    return post_all(post.qp, std::span(post.requests).first(reply_.value));
  }
  StepCost operator()(const op::PostReceive& post) { return taking(posting_time(post.request, costs_)); }

  StepCost operator()(const op::Poll&) {
    return taking(reply_.value == 0 ? 0 : costs_.poll + cpu_costs_.far_from(thread_, reply_.completion.qp));
  }
  StepCost operator()(const op::Arm&) { return {costs_.arm}; }
  StepCost operator()(const op::TakeCqEvent&) { return taking(costs_.poll); }
  StepCost operator()(const op::TakeAsyncEvent&) { return taking(costs_.poll); }

  StepCost operator()(const op::Load& load) { return access(costs_.load, load.at, std::nullopt, false); }
  StepCost operator()(const op::Compare& compare) {
    return access(costs_.load, compare.at, std::nullopt, false);
  }
  StepCost operator()(const op::Store& store) {
    const double fence = store.order == MemoryOrder::full ? costs_.cpu_fence : 0;
    return access(costs_.store + fence, std::nullopt, store.at, store.write_combining);
  }
  StepCost operator()(const op::Copy& copy) {
    StepCost step_cost = access(costs_.load + costs_.store, copy.from, copy.to, copy.write_combining);
    step_cost.idling += world_.cold_miss_time(copy.from.buffer) + world_.cold_miss_time(copy.to.buffer);
    return step_cost;
  }
  StepCost operator()(const op::CpuAtomic& atomic) {
    return access(costs_.cpu_fence, atomic.at, std::nullopt, false);
  }
  StepCost operator()(const op::Fence&) { return {costs_.cpu_fence}; }
  StepCost operator()(const op::FlushGpu&) { return {costs_.gpu_flush}; }
  StepCost operator()(const op::Compute& compute) { return {compute.time.count()}; }

  StepCost operator()(const op::Register& request) {
    return set_up("registering",
                  registering_time(request.spec, world_.page_of(request.spec.at.buffer), costs_));
  }
  StepCost operator()(const op::Deregister&) { return set_up("registering", costs_.deregistration); }
  StepCost operator()(const op::Connect&) { return set_up("connecting", costs_.connect); }
  StepCost operator()(const op::CreateQp&) { return managing_queue(); }
  StepCost operator()(const op::ChangeQp&) { return managing_queue(); }
  StepCost operator()(const op::CreateCq&) { return managing_queue(); }
  StepCost operator()(const op::DestroyCq&) { return managing_queue(); }
  StepCost operator()(const op::CreateSrq&) { return managing_queue(); }

  template <class Free>
  StepCost operator()(const Free&) {
    return {};
  }

 private:
  StepCost taking(double cost) const {
    return reply_.value != 0 ? StepCost{cost} : StepCost{.idling = costs_.empty_poll};
  }
  StepCost set_up(std::string_view activity, double time) {
    return {.idling = cpu_costs_.set_up(thread_, activity, time)};
  }
  StepCost managing_queue() { return set_up("managing queues", costs_.create_queue); }

  [[gnu::always_inline]] StepCost post_all(QpId qp, std::span<const SendRequest> requests) {
    if (reply_.value == 0) return taking(0);
    double work = costs_.doorbell + cpu_costs_.far_from(thread_, qp);
    for (const SendRequest& request : requests) work += posting_time(request, costs_);
    const bool is_lazy = world_.device().qps()[index_of(qp)].spec.establish == Establish::on_first_use;
    return {work, is_lazy ? cpu_costs_.connect_on_first_use(thread_, qp) : 0};
  }

  // The memory, if the address is on the thread's own node.
  std::optional<MemoryId> own_memory(const std::optional<Address>& at) const {
    if (!at || index_of(at->buffer) >= world_.layout.buffers.size()) return std::nullopt;
    if (world_.layout.buffers[index_of(at->buffer)].node != node()) return std::nullopt;
    return world_.memory_of(at->buffer);
  }

  StepCost access(double base, const std::optional<Address>& from, const std::optional<Address>& to,
                  bool combining) {
    const std::optional<MemoryId> source = own_memory(from);
    const std::optional<MemoryId> target = own_memory(to);
    const bool loads_window = from && !source;
    const bool stores_window = to && !target;
    StepCost step_cost{.work = base + (loads_window ? 2 * costs_.window_latency : 0),
                       .store_delay = stores_window ? costs_.window_latency : 0};
    if (source && cpu_costs_.threads_[index_of(thread_)].may_be_far) {
      step_cost.work += cpu_costs_.far_from(thread_, world_.wiring.socket_of(node(), *source));
    }

    if (source && target && world_.wiring.has_nvlink(node(), *source, *target))
      step_cost.work += costs_.nvlink_latency;

    Access kind = loads_window || stores_window ? Access::uncached : Access::cached;
    if (stores_window && combining && !loads_window) kind = Access::combining;
    const ByteCount size = reply_.bytes_done;
    // A comparison may be part of a spin, which must be able to make a pass in one instant.
    if (to && size > (kind == Access::cached ? largest_quick_access : word_size)) {
      step_cost.path =
          world_.wiring.copy_path(thread_, source, target, kind, cpu_costs_.resource_of(thread_));
      step_cost.bulk = size;
    } else if (size > word_size || kind != Access::cached) {
      step_cost.work += static_cast<double>(size) / rate_of(bandwidth_of(kind, costs_));
    }
    return step_cost;
  }

  NodeId node() const { return cpu_costs_.threads_[index_of(thread_)].node; }

  CpuCosts& cpu_costs_;
  ProgramWorld& world_;
  const Costs& costs_;
  ThreadId thread_;
  const Reply& reply_;
};

CpuCosts::CpuCosts(ProgramWorld& world) : world_(world), start_times_(world.layout.nodes.size()) {
  for (const ThreadInfo& info : world.layout.threads) {
    const NodeHardware& hardware = world.layout.nodes[index_of(info.node)].hardware;
    const ThreadPlacement& placement = info.placement;
    threads_.push_back({info.node, world.busy_times.add_resource(Limiter::thread, "thread " + info.name),
                        hardware.slowdown * (placement.pinned ? 1 : 1 + world.costs.unpinned_slowdown),
                        hardware.socket_count > 1 && (placement.socket || !placement.pinned)});
  }
  for (const QueuePair& pair : world.device().qps()) {
    if (pair.state != QpState::ready || pair.spec.establish != Establish::at_start) continue;
    start_times_[index_of(pair.node)] += world.costs.connect;
  }
}

template <class Performed>
StepCost CpuCosts::step_cost(ThreadId thread, const Performed& operation, const Reply& reply) {
  StepCost step_cost = Visitor(*this, thread, reply)(operation);
  step_cost.work = world_.jittered(step_cost.work * threads_[index_of(thread)].slowdown);
  return step_cost;
}

template StepCost CpuCosts::step_cost(ThreadId, const Operation&, const Reply&);
template StepCost CpuCosts::step_cost(ThreadId, const op::PostSend&, const Reply&);
template StepCost CpuCosts::step_cost(ThreadId, const op::Poll&, const Reply&);

double CpuCosts::waking_time(const Operation& operation) const {
  if (is_any<op::TakeCqEvent, op::TakeAsyncEvent>(operation)) return world_.costs.wake_up;
  return is_any<op::WaitSignal, op::LeaveBarrier>(operation) ? world_.costs.side_channel : 0;
}

double CpuCosts::start_time(ThreadId thread) {
  return set_up(thread, "connecting", start_times_[index_of(threads_[index_of(thread)].node)]);
}

// A thread that is not pinned is on each socket for the same share of the time.
double CpuCosts::far_from(ThreadId thread, std::uint32_t socket) const {
  const ThreadInfo& info = world_.layout.threads[index_of(thread)];
  if (info.placement.pinned) return info.placement.socket == socket ? 0 : world_.costs.remote_socket;
  return world_.costs.remote_socket *
         (1 - 1.0 / world_.layout.nodes[index_of(info.node)].hardware.socket_count);
}

std::uint32_t CpuCosts::socket_of(QpId qp) const {
  const QueuePair& pair = world_.device().qps()[index_of(qp)];
  return world_.wiring.socket_of_nic(pair.node, pair.spec.nic);
}

double CpuCosts::set_up(ThreadId thread, std::string_view activity, double time) {
  if (time == 0) return 0;
  const auto [entry, is_new] = set_up_resources_.try_emplace({thread, activity});
  if (is_new) {
    const std::string& name = world_.layout.threads[index_of(thread)].name;
    entry->second =
        world_.busy_times.add_resource(Limiter::set_up, std::string(activity) + " in thread " + name);
  }
  world_.busy_times.charge(entry->second, time);
  return time;
}

// The first post at either end makes the connection, and any post meanwhile waits for that.
[[gnu::noinline]] double CpuCosts::connect_on_first_use(ThreadId thread, QpId qp) {
  const QueuePair& pair = world_.device().qps()[index_of(qp)];
  const double ready = connected_at_.try_emplace(qp, world_.now() + world_.costs.connect).first->second;
  if (ready <= world_.now()) return 0;
  if (pair.peer) connected_at_.try_emplace(*pair.peer, ready);
  return set_up(thread, "connecting", ready - world_.now());
}

}  // namespace verbcheck::model::fabric
