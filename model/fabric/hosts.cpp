#include "model/fabric/hosts.hpp"

#include "model/fabric/prefetch.hpp"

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
    Thread& thread = threads_.emplace_back(Thread{id_at<ThreadId>(i), MeasureRecorder(measures)});
    thread.warm_up_passes.resize(measures);
    resume_at(thread, cpu_costs_.start_time(thread.id));
  }
}

void Hosts::on_alarm(const Alarm& alarm) {
  Thread& thread = threads_[alarm.owner];
  if (alarm.step == drain) return drain_stores(thread);
  if (alarm.step == woken && threads_.size() > fits_in_cache) {
    prefetch(thread);
    prefetch(world_.execution().state(id_at<ThreadId>(alarm.owner)));
    prefetch(world_.machine().store_queue(id_at<ThreadId>(alarm.owner)));
  }
  if (alarm.item != thread.generation) return;
  if (alarm.step == woken) return recheck(thread);
  if (alarm.step == turn) return run(thread);
  world_.wiring.flows().start(thread.step_cost.path.value_or(PathId{}),
                              world_.wiring.bulk_bytes(thread.step_cost.bulk), alarm_for(turn, thread));
}

[[gnu::always_inline]] inline void Hosts::end_step(Thread& thread) {
  world_.note_activity();
  if (thread.slice) end_slice(thread);
  if (thread.doorbell) {
    nics_.ring_doorbell(thread.doorbell->qp, thread.doorbell->end, thread.doorbell->chained);
    thread.doorbell.reset();
  }
  if (!world_.machine().store_queue(thread.id).empty()) time_stores(thread);
}

[[gnu::always_inline]] inline double Hosts::take_step(Thread& thread) {
  const Execution& execution = world_.execution();
  const Operation& operation = thread.operation;
  if (!std::exchange(thread.is_decoded, false)) execution.next(thread.id, thread.operation);
  if (world_.timeline() != nullptr) {
    thread.slice = {thread.id, execution.site(thread.id), false, Nanoseconds{world_.now()}};
  }
  if (world_.machine().is_blocked(thread.id, operation) || (!thread.stores_due.empty() && fences(operation)))
    return block(thread);

  ThreadStep step{thread.id, true};
  const bool reads_clock = std::holds_alternative<op::ReadClock>(operation);
  if (reads_clock) step.choice = static_cast<std::uint64_t>(world_.now());
  if (const auto* choose = std::get_if<op::Choose>(&operation)) step.choice = world_.choose(choose->count);
  const bool is_armed_again = rearms(operation);
  const Reply reply = world_.step(step, operation);

  // Made in place, since a copy would stall the CPU.
  const StepCost& step_cost =
      *new (&thread.step_cost) StepCost(cpu_costs_.step_cost(thread.id, operation, reply));
  if (is_armed_again || !has_effect(operation, reply)) {
    return idle_step(thread,
                     {topic_read(thread), reply.value, step_cost.time(), step_cost.work, reads_clock});
  }
  thread.spin.forget();
  thread.clock_wait_since.reset();
  world_.busy_times.charge(cpu_costs_.resource_of(thread.id), step_cost.work);
  apply_effects(thread, reply);
  if (!step_cost.path) return step_cost.time();
  world_.event_queue.after(step_cost.time(), alarm_for(bulk, thread));
  return never;
}

void Hosts::run(Thread& thread) {
  EventQueue& event_queue = world_.event_queue;
  ++thread.generation;
  thread.wait = Wait::none;
  for (int steps = 0; steps < longest_burst; ++steps) {
    end_step(thread);
    if (!world_.execution().is_running(thread.id)) return cores_.leave(thread.id);
    if (!cores_.claim(thread.id, alarm_for(turn, thread))) return;
    double time = take_step(thread);
    if (time == never) return;
    if (time > 0) thread.instant_steps = 0;
    if (time == 0 && ++thread.instant_steps > most_instant_steps) time = 1;
    if (time == 0) continue;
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

void Hosts::end_slice(Thread& thread) {
  ThreadSlice slice = std::exchange(thread.slice, std::nullopt).value_or(ThreadSlice{});
  slice.end = Nanoseconds{world_.now()};
  Timeline* timeline = world_.timeline();
  if (timeline != nullptr && slice.end > slice.begin) timeline->slices.push_back(slice);
}

void Hosts::time_stores(Thread& thread) {
  const std::size_t queued = world_.machine().store_queue(thread.id).stores().size();
  if (queued > thread.stores_due.size()) {
    const double due = world_.now() + thread.step_cost.store_delay;
    const double in_order = thread.stores_due.empty() ? due : std::max(due, thread.stores_due.back());
    while (thread.stores_due.size() < queued) thread.stores_due.push_back() = in_order;
    if (in_order > world_.now()) world_.event_queue.at(in_order, alarm_for(drain, thread));
  }
  drain_stores(thread);
}

void Hosts::drain_stores(Thread& thread) {
  if (world_.device().is_dead(world_.machine().node_of(thread.id))) return thread.stores_due.clear();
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
  if (thread.slice) thread.slice->waiting = true;
  if (!thread.stores_due.empty()) {
    resume_at(thread, thread.stores_due.back());
    return never;
  }
  thread.wait = Wait::blocked;
  await_change(thread);
  std::holds_alternative<op::Poll>(thread.operation) ? cores_.spin(thread.id) : cores_.leave(thread.id);
  return never;
}

double Hosts::idle_step(Thread& thread, const IdleStep& seen) {
  const SpinFinder::Verdict verdict = thread.spin.note(seen, world_.execution().state(thread.id));
  const ResourceId resource = cpu_costs_.resource_of(thread.id);
  if (const double refund = thread.spin.take_spin_work(); refund > 0)
    world_.busy_times.charge(resource, seen.work - refund);
  switch (verdict) {
    case SpinFinder::Verdict::runs: world_.busy_times.charge(resource, seen.work); return seen.cost;
    case SpinFinder::Verdict::repeats: return 0;
    case SpinFinder::Verdict::spins: park(thread); break;
    case SpinFinder::Verdict::waits_for_clock: {
      const double waited = world_.now() - thread.clock_wait_since.value_or(world_.now());
      thread.clock_wait_since = world_.now() - waited;
      resume_at(thread, world_.now() + std::max({seen.cost, 1.0, waited * clock_wait_lateness}));
      park(thread);
      break;
    }
  }
  return never;
}

void Hosts::park(Thread& thread) {
  if (thread.slice) thread.slice->waiting = true;
  thread.wait = Wait::spinning;
  for (const IdleStep& seen : thread.spin.pass()) {
    if (seen.read) world_.watches.watch(*seen.read, alarm_for(woken, thread));
  }
  cores_.spin(thread.id);
}

// A loop is on average half a pass away from what has changed. Taking the average keeps times smooth.
void Hosts::recheck(Thread& thread) {
  if (world_.device().is_dead(world_.machine().node_of(thread.id))) return;
  if (thread.wait == Wait::spinning) return resume_at(thread, world_.now() + thread.spin.period() / 2);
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
