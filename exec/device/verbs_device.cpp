// Contexts, and their calls.
#include "exec/device/verbs_device.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/eventfd.h>

#include <bit>
#include <cstring>

#include "exec/device/link_traits.hpp"

namespace verbcheck::exec {
namespace {

// Programs size their queues by what the device reports, so where a profile has no limit it gets one.
DeviceTraits with_finite_limits(DeviceTraits traits, const model::Costs& costs, LinkType link) {
  const auto bound = [](std::uint32_t& limit, std::uint32_t most) { limit = std::min(limit, most); };
  Limits& limits = traits.limits;
  bound(limits.max_inline, 4096);
  bound(limits.max_gather, 1024);
  bound(limits.max_send_depth, 1 << 15);
  bound(limits.max_recv_depth, 1 << 15);
  bound(limits.max_cq_depth, 1 << 22);
  bound(limits.max_reads, 128);
  if (limits.max_regions == unlimited) limits.max_regions = max_keys;
  limits.max_message = std::min(limits.max_message, ByteCount{1} << 31);
  if (link == LinkType::efa) return traits;
  // The port reports this as its MTU.
  constexpr double smallest_mtu = 256;
  limits.max_datagram = static_cast<ByteCount>(
      std::min(static_cast<double>(limits.max_datagram), std::max(costs.mtu, smallest_mtu)));
  return traits;
}

Descriptor copy_of(const Descriptor& original) {
  return Descriptor(checked(fcntl(original.get(), F_DUPFD_CLOEXEC, 0), "dup"));
}

std::string_view verb_of(const Question& question) {
  if (const auto* room = std::get_if<call::AskForRoom>(&question)) {
    return std::array{"ibv_post_send", "ibv_post_recv", "ibv_post_srq_recv"}[index_of(room->kind)];
  }
  return std::visit([](const auto& asked) { return asked.verb; }, question);
}

// The seed's delays take the place of jitter, so that its decisions alone replay a run.
model::Costs without_jitter(model::Costs costs) {
  costs.jitter = 0;
  return costs;
}

// The chooser keeps to the budget, so the device need not.
FaultPlan any_faults() {
  FaultPlan plan{.budget = unlimited};
  for (const Fault kind : all_of<Fault>()) plan.kinds.add(kind);
  return plan;
}

model::fabric::NicOptions nic_options(const model::Chooser& chooser) {
  constexpr Nanoseconds datagram_patience = std::chrono::seconds(1);
  model::fabric::NicOptions options{.datagram_patience = datagram_patience.count()};
  for (const model::ChoiceKind kind : all_of<model::ChoiceKind>())
    options.faults.kinds.set(kind, model::fabric::network_faults.has(kind) && chooser.may_choose(kind));
  return options;
}

template <class Asked>
constexpr bool allocates =
    is_any_of<Asked, call::Register, call::AllocateWindow, call::CreateChannel, call::CreateCq,
              call::CreateSrq, call::CreateQp, call::AllocateDomain, call::CreateAddressHandle>;

}  // namespace

VerbsDevice::VerbsDevice(const Setup& setup, Findings& findings, model::Chooser& chooser)
    : traits_(with_finite_limits(on_link(setup.traits, setup.cluster.link), setup.costs, setup.cluster.link)),
      costs_(without_jitter(setup.costs)),
      allowed_(setup.allowed),
      layout_{.nodes = setup.cluster.nodes, .network = setup.cluster.network},
      link_(setup.cluster.link),
      memlock_(setup.cluster.memlock),
      findings_(findings),
      chooser_(chooser),
      board_memory_(shareable_memory(sizeof(Board))),
      board_mapping_(board_memory_),
      doorbell_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")),
      device_(traits_, {}, any_faults()),
      stores_(*new (board_mapping_.data()) Board(traits_)),
      memory_(stores_),
      world_(*this, setup.timeline),
      nics_(world_, nic_options(chooser)),
      call_pace_(chooser, model::ChoiceKind::failed_call),
      fault_kinds_(std::popcount(setup.faults.bits())) {
  board().keeps_old_pages = allowed_.has(ViolationKind::buffer_in_use);
  board().calls_may_fail = setup.faults.has(model::ChoiceKind::failed_call);
  board().ports_may_flap = setup.faults.has(model::ChoiceKind::port_flap);
}

VerbsDevice::Reply VerbsDevice::open(AddressSpace space, Opener opener) {
  NoticePipe async_events;
  Reply reply{{.value = static_cast<std::uint32_t>(contexts_.size())}};
  reply.attached.push_back(copy_of(board_memory_));
  reply.attached.push_back(copy_of(doorbell_));
  reply.attached.push_back(async_events.open_for_program());
  device_.set_host(id_at<NodeId>(contexts_.size()), id_at<NodeId>(opener.node));
  contexts_.push_back({std::move(async_events), port_at(opener.node, 0), opener.process});
  world_.add_host(id_at<NodeId>(opener.node));
  memory_.attach(std::move(space));
  return reply;
}

void VerbsDevice::close(NodeId context) {
  if (!is_open(context)) return;
  const auto own = [context](const auto& object) { return object.context == context; };
  contexts_[index_of(context)].async_events.reset();
  for (const Qp* qp : qps_.select(own)) nics_.hasten(id_of<QpId>(qp->handle), model::fabric::Haste::departed);
  nics_.recover_soon(context);
  device_.kill(context);
  for (Qp* qp : qps_.select(own)) {
    report_end_of_stream(*qp);
    qps_.remove(qp->handle);
  }
  for (const Cq* cq : cqs_.select(own)) {
    device_.destroy_cq(id_of<CqId>(cq->handle));
    cqs_.remove(cq->handle);
  }
  for (const Srq* srq : srqs_.select(own)) {
    device_.destroy_srq(id_of<SrqId>(srq->handle));
    srqs_.remove(srq->handle);
  }
  for (const Channel* channel : channels_.select(own)) channels_.remove(channel->handle);
  for (auto& pins = contexts_[index_of(context)].pins; !pins.empty();) unpin(context, pins.begin()->first);
  memory_.detach(context);
}

VerbsDevice::Reply VerbsDevice::answer(NodeId context, const Call& call) {
  read_journal();
  flush();
  Reply reply = serve_or_refuse(context, call);
  reply.cost = turn_time_;
  flush();
  return reply;
}

VerbsDevice::Reply VerbsDevice::serve_or_refuse(NodeId context, const Call& call) {
  const Caller caller{context, call.site};
  const auto refuse = [&](int error, std::string_view reason) {
    findings_.note(
        fmt::format("{} failed with {}: {}", verb_of(call.question), strerrorname_np(error), reason),
        {{"called", caller}});
    return Reply{{.error = error}};
  };
  const auto serve_one = [&]<class Asked>(const Asked& asked) {
    if constexpr (allocates<Asked>) risk_failure(caller, asked.verb);
    return serve(caller, asked);
  };
  if (!is_open(context)) return {{.error = EIO}};
  try {
    return std::visit(serve_one, call.question);
  } catch (const CallRefused& refused) {
    return refuse(refused.error, refused.reason);
  } catch (const Violation& misuse) {
    return refuse(EINVAL, misuse.what());
  } catch (const std::system_error& failure) {
    return refuse(failure.code().value(), fmt::format("in verbcheck itself, {}", failure.what()));
  }
}

VerbsDevice::Reply VerbsDevice::serve(Caller caller, const call::Close&) {
  if (lingers(caller.context, Handle::none)) return {.blocked = true};
  close(caller.context);
  return {};
}

// Taking a queue pair down is a command to the NIC's firmware, and what has just been posted goes out
// meanwhile.
bool VerbsDevice::lingers(NodeId context, Handle qp) {
  const auto is_busy = [&](QpId id) {
    const model::QueuePair& pair = device_.qps()[index_of(id)];
    return pair.state != model::QpState::absent && !pair.all_pending().empty();
  };
  const auto& own = device_.node(context).qps;
  std::map<Handle, double>& lingering = contexts_[index_of(context)].lingering;
  if (qp == Handle::none ? std::any_of(own.begin(), own.end(), is_busy) : is_busy(id_of<QpId>(qp))) {
    const auto [entry, is_new] = lingering.try_emplace(qp, world_.now() + turn_time_ + costs_.create_queue);
    if (is_new) set_timer(entry->second, Timer::end_of_lingering, index_of(context), 0);
    if (is_new || world_.now() < entry->second) return true;
  }
  lingering.erase(qp);
  return false;
}

void VerbsDevice::set_timer(double time, Timer timer, std::size_t owner, std::uint64_t item) {
  ++timers_;
  world_.event_queue.at(time,
                        {this, static_cast<std::uint32_t>(timer), static_cast<std::uint32_t>(owner), item});
}

void VerbsDevice::on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) {
  --timers_;
  const auto timer = static_cast<Timer>(step);
  if (timer == Timer::end_of_lingering) return note_change(id_at<NodeId>(owner));
  nics_.ring_doorbell(id_at<QpId>(owner), item, timer == Timer::chain_doorbell);
}

}  // namespace verbcheck::exec
