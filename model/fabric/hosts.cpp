#include "model/fabric/hosts.hpp"

namespace verbcheck::model::fabric {
namespace {

// After so many steps a thread gives way, so that the run can look at its time limit.
constexpr int longest_burst = 256;
// Under a profile without costs, a busy loop must not stop the clock.
constexpr std::uint32_t most_instant_steps = 1 << 18;
// A thread that waits by reading the clock notices a deadline late by at most this share of its wait.
constexpr double clock_wait_lateness = 1.0 / 512;

// These would push write-combined stores out before their time.
bool fences(const Operation& operation) {
  if (const auto* fence = std::get_if<op::Fence>(&operation)) return fence->order == MemoryOrder::full;
  if (const auto* store = std::get_if<op::Store>(&operation)) return store->order == MemoryOrder::full;
  return std::holds_alternative<op::CpuAtomic>(operation);
}

}  // namespace

Hosts::Hosts(ProgramWorld& world, Nics& nics) : world_(world), nics_(nics), cpu_costs_(world), cores_(world) {
  const std::size_t measures = world.layout.measures.size();
  for (std::size_t i = 0; i < world.layout.threads.size(); ++i) {
    const auto id = id_at<ThreadId>(i);
    threads_.push_back({.id = id,
                        .node = world.machine().node_of(id),
                        .state = &world.execution().state(id),
                        .shares_core = cores_.is_shared(id),
                        .recorder = MeasureRecorder(measures)});
    details_.emplace_back().warm_up_passes.resize(measures);
    resume_at(threads_.back(), cpu_costs_.start_time(id));
  }
}

void Hosts::on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) {
  Thread& thread = threads_[owner];
  if (step == drain) return drain_stores(thread);
  if (item != thread.generation) return;
  if (step == turn) return run(thread);
  step == woken ? recheck(thread) : start_bulk(thread);
}

[[gnu::noinline]] void Hosts::start_bulk(const Thread& thread) {
  const StepCost& cost = details_of(thread).step_cost;
  world_.wiring.flows().start(cost.path.value_or(PathId{}), world_.wiring.bulk_bytes(cost.bulk),
                              alarm_for(turn, thread));
}

[[gnu::always_inline]] inline void Hosts::end_step(Thread& thread) {
  world_.note_activity();
  if (thread.has_slice) end_slice(thread);
  if (Doorbell& doorbell = thread.doorbell; doorbell.end != 0)
    nics_.ring_doorbell(doorbell.qp, std::exchange(doorbell.end, 0), doorbell.chained);
  if (thread.may_have_stored || !thread.stores_due.empty()) time_stores(thread);
}

[[gnu::always_inline]] inline double Hosts::busy_step(Thread& thread, const StepCost& cost) {
  thread.is_idling = false;
  world_.busy_times.charge(cpu_costs_.resource_of(thread.id), cost.work);
  return cost.time();
}

[[gnu::always_inline]] inline double Hosts::take_post(Thread& thread, const op::PostSend& post) {
  if (!thread.stores_due.empty() && world_.machine().is_blocked(thread.id, thread.operation))
    return block(thread);
  const Reply reply = world_.step_plainly(thread.id, post);
  const StepCost cost = cpu_costs_.step_cost(thread.id, post, reply);
  if (reply.value == 0) return idle_step(thread, reply, cost);
  posted(thread, post.qp, {&post.request, 1});
  return busy_step(thread, cost);
}

[[gnu::always_inline]] inline double Hosts::take_poll(Thread& thread, const op::Poll& poll) {
  if (world_.machine().is_blocked(poll)) return block(thread);
  const Reply reply = world_.step_plainly(thread.id, poll);
  const StepCost cost = cpu_costs_.step_cost(thread.id, poll, reply);
  if (reply.value == 0) return idle_step(thread, reply, cost);
  if (reply.completion.is_receive) {  // The poll may have copied a small SEND.
    thread.may_have_stored = true;
    details_of(thread).step_cost = cost;
  }
  polled(thread, poll.cq);
  return busy_step(thread, cost);
}

[[gnu::noinline]] double Hosts::take_other_step(Thread& thread) {
  const Operation& operation = thread.operation;
  if (world_.machine().is_blocked(thread.id, operation) || (!thread.stores_due.empty() && fences(operation)))
    return block(thread);

  ThreadStep step{thread.id, true};
  if (std::holds_alternative<op::ReadClock>(operation))
    step.choice = static_cast<std::uint64_t>(world_.now());
  if (const auto* choose = std::get_if<op::Choose>(&operation)) step.choice = world_.choose(choose->count);
  const bool is_armed_again = rearms(operation);
  const Reply reply = world_.step(step, operation);
  thread.may_have_stored = true;

  const StepCost& cost = details_of(thread).step_cost = cpu_costs_.step_cost(thread.id, operation, reply);
  if (is_armed_again || !has_effect(operation, reply)) return idle_step(thread, reply, cost);
  const double time = busy_step(thread, cost);
  apply_effects(thread, reply);
  if (!cost.path) return time;
  world_.event_queue.after(time, alarm_for(bulk, thread));
  return never;
}

[[gnu::always_inline]] inline double Hosts::take_step(Thread& thread) {
  if (!std::exchange(thread.is_decoded, false))
    world_.execution().program().next(thread.id, *thread.state, thread.operation);
  if (world_.timeline() != nullptr) begin_slice(thread);
  if (const auto* poll = std::get_if<op::Poll>(&thread.operation)) return take_poll(thread, *poll);
  if (const auto* post = std::get_if<op::PostSend>(&thread.operation)) return take_post(thread, *post);
  return take_other_step(thread);
}

[[gnu::noinline]] void Hosts::run(Thread& thread) {
  EventQueue& event_queue = world_.event_queue;
  ++thread.generation;
  thread.wait = Wait::none;
  for (int steps = 0; steps < longest_burst; ++steps) {
    end_step(thread);
    if (thread.state->ended() || world_.device().is_dead(thread.node))
      return thread.shares_core ? cores_.leave(thread.id) : void();
    if (thread.shares_core && !cores_.claim(thread.id, alarm_for(turn, thread))) return;
    double time = take_step(thread);
    if (time == never) return;
    if (time > 0) {
      thread.instant_steps = 0;
    } else if (++thread.instant_steps > most_instant_steps) {
      time = 1;
    } else {
      continue;
    }
    if (event_queue.now() + time >= event_queue.next_time())
      return resume_at(thread, event_queue.now() + time);
    event_queue.skip_to(event_queue.now() + time);
  }
  resume_at(thread, event_queue.now());
}

void Hosts::resume_at(Thread& thread, double time) {
  ++thread.generation;
  thread.wait = Wait::none;
  world_.event_queue.at(time, alarm_for(turn, thread));
}

[[gnu::noinline]] void Hosts::begin_slice(Thread& thread) {
  thread.has_slice = true;
  details_of(thread).slice = {thread.id, world_.execution().site(thread.id), false,
                              Nanoseconds{world_.now()}};
}

[[gnu::noinline]] void Hosts::end_slice(Thread& thread) {
  thread.has_slice = false;
  ThreadSlice& slice = details_of(thread).slice;
  slice.end = Nanoseconds{world_.now()};
  Timeline* timeline = world_.timeline();
  if (timeline != nullptr && slice.end > slice.begin) timeline->slices.push_back(slice);
}

[[gnu::noinline]] void Hosts::time_stores(Thread& thread) {
  thread.may_have_stored = false;
  const std::size_t queued = world_.machine().store_queue(thread.id).stores().size();
  if (queued == 0) return;
  if (queued > thread.stores_due.size()) {
    const double due = world_.now() + details_of(thread).step_cost.store_delay;
    const double in_order = thread.stores_due.empty() ? due : std::max(due, thread.stores_due.back());
    while (thread.stores_due.size() < queued) thread.stores_due.push_back() = in_order;
    if (in_order > world_.now()) world_.event_queue.at(in_order, alarm_for(drain, thread));
  }
  drain_stores(thread);
}

[[gnu::noinline]] void Hosts::drain_stores(Thread& thread) {
  if (world_.device().is_dead(thread.node)) return thread.stores_due.clear();
  const StoreQueue& queue = world_.machine().store_queue(thread.id);
  for (; !thread.stores_due.empty() && thread.stores_due.front() <= world_.now();
       thread.stores_due.pop_front()) {
    const Extent extent = queue.stores().front().extent;
    world_.happen(
        {EventKind::drain_store, static_cast<std::uint32_t>(thread.id), 0, {0, extent.span.size()}});
    world_.wake(extent);
  }
}

double Hosts::block(Thread& thread) {
  thread.is_decoded = true;
  if (thread.has_slice) details_of(thread).slice.waiting = true;
  if (!thread.stores_due.empty()) {
    resume_at(thread, thread.stores_due.back());
    return never;
  }
  thread.wait = Wait::blocked;
  await_change(thread);
  if (thread.shares_core)
    std::holds_alternative<op::Poll>(thread.operation) ? cores_.spin(thread.id) : cores_.leave(thread.id);
  return never;
}

[[gnu::noinline]] double Hosts::idle_step(Thread& thread, const Reply& reply, const StepCost& cost) {
  Details& details = details_of(thread);
  if (!std::exchange(thread.is_idling, true)) {
    details.spin.forget();
    details.clock_wait_since.reset();
  }
  const IdleStep seen{topic_read(thread), reply.value, cost.time(), cost.work,
                      std::holds_alternative<op::ReadClock>(thread.operation)};
  const SpinFinder::Verdict verdict = details.spin.note(seen, *thread.state);
  const ResourceId resource = cpu_costs_.resource_of(thread.id);
  if (const double refund = details.spin.take_spin_work(); refund > 0)
    world_.busy_times.charge(resource, seen.work - refund);
  switch (verdict) {
    case SpinFinder::Verdict::runs: world_.busy_times.charge(resource, seen.work); return seen.cost;
    case SpinFinder::Verdict::repeats: return 0;
    case SpinFinder::Verdict::spins: park(thread); break;
    case SpinFinder::Verdict::waits_for_clock: {
      const double waited = world_.now() - details.clock_wait_since.value_or(world_.now());
      details.clock_wait_since = world_.now() - waited;
      resume_at(thread, world_.now() + std::max({seen.cost, 1.0, waited * clock_wait_lateness}));
      park(thread);
      break;
    }
  }
  return never;
}

void Hosts::park(Thread& thread) {
  if (thread.has_slice) details_of(thread).slice.waiting = true;
  thread.wait = Wait::spinning;
  for (const IdleStep& seen : details_of(thread).spin.pass()) {
    if (seen.read) world_.watches.watch(*seen.read, alarm_for(woken, thread));
  }
  if (thread.shares_core) cores_.spin(thread.id);
}

// A loop is on average half a pass away from what has changed. Taking the average keeps times smooth.
[[gnu::noinline]] void Hosts::recheck(Thread& thread) {
  if (world_.device().is_dead(thread.node)) return;
  if (thread.wait == Wait::spinning)
    return resume_at(thread, world_.now() + details_of(thread).spin.period() / 2);
  if (thread.wait != Wait::blocked) return;
  if (!world_.machine().is_blocked(thread.id, thread.operation)) {
    return resume_at(thread, world_.now() + world_.jittered(cpu_costs_.waking_time(thread.operation)));
  }
  await_change(thread);
}

// Nearly all waits are polls, which so avoid a visit of the operation.
void Hosts::await_change(Thread& thread) {
  if (const auto* poll = std::get_if<op::Poll>(&thread.operation)) {
    world_.watches.watch(topic(poll->cq), alarm_for(woken, thread));
  } else if (const std::optional<Topic> read = topic_read(thread)) {
    world_.watches.watch(*read, alarm_for(woken, thread));
  }
}

}  // namespace verbcheck::model::fabric
