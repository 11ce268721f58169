#include "turns.hpp"

#include <linux/futex.h>

#include <algorithm>

#include "timers.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr std::int32_t fuel_for_a_turn = 512;
constexpr std::int32_t fuel_for_io = 16;
constexpr Time io_cost_ns = 1000;
// A thread that has just worked polls this often before it naps.
constexpr std::int64_t polls_after_progress = 32;
// It goes on for this much longer while it holds a lock, which another thread may need to end the wait.
constexpr std::int64_t grace_under_lock = 4 * idle_work::trap;
// In the first passes of a wait, a yield takes about its real time. With longer ones, two threads that answer
// each other would each keep the other late for ever.
constexpr std::uint64_t short_wait = 64;
constexpr std::uint32_t units_in_a_short_wait = 16;
constexpr std::uint32_t plain_calls_in_a_turn = 16384;
constexpr std::uint32_t failures_that_are_a_wait = 128;

void publish(const ucontext_t& context, ThreadSlot& slot) {
  static constexpr std::array order{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (std::size_t i = 0; i < order.size(); ++i) slot.registers[i] = context.uc_mcontext.gregs[order[i]];
}

// Its files go when it dies, even if nobody reaps it.
bool has_supervisor_gone() {
  const char* path = control->environment[0].data() + strlen(control_variable) + 1;
  return kernel(SYS_access, path, 0) == -ENOENT && kernel(SYS_access, "/proc/self", 0) == 0;
}

void pass_turn(ThreadSlot& slot) {
  slot.turn.store(ThreadSlot::supervisors_turn, std::memory_order_release);
  kernel(SYS_futex, &slot.turn, FUTEX_WAKE, 1);
  // A supervisor that has stopped waiting for this thread sleeps on its files.
  if (slot.detached) kernel(SYS_kill, control->slots[0].real_id, SIGCHLD);
}

}  // namespace

void show_registers(const ucontext_t& context) { publish(context, this_slot()); }

void await_turn() {
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  while (slot.turn.load(std::memory_order_acquire) != ThreadSlot::threads_turn) {
    const timespec patience{.tv_sec = 1};
    const long woken = kernel(SYS_futex, &slot.turn, FUTEX_WAIT, ThreadSlot::supervisors_turn, &patience);
    if (woken == -ETIMEDOUT && has_supervisor_gone()) kernel(SYS_kill, kernel(SYS_getpid), SIGKILL);
  }
  slot.waits_outside = slot.spins = false;
}

void hand_over(const ucontext_t& context, Stop why, Time deadline) {
  Thread& thread = this_thread();
  if (thread.is_unscheduled) return;
  ThreadSlot& slot = *thread.slot;
  publish(context, slot);
  slot.stop = why;
  slot.deadline = std::min(deadline, next_timer());
  if (!is_question(why)) end_watched_turn();
  pass_turn(slot);
  await_turn();
  if (!is_question(why)) {
    thread.fuel = fuel_for_a_turn;
    thread.plain_calls = 0;
  }
  fire_due_timers();
}

void announce_end(const ucontext_t& context, Stop why, int number) {
  this_slot().number = number;
  hand_over(context, why);
}

void note_progress() {
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  slot.effects.progressed = true;
  slot.idle_streak = 0;
  slot.grant = {.horizon = no_deadline, .idle_budget = polls_after_progress};
  slot.waits_for[0] = '\0';
  slot.empty_polls.count = 0;
  thread.readings_in_a_row = 0;
  thread.locks_in_a_row = 0;
  thread.probe.vain_searches = thread.probe.searches_to_skip = 0;
  cancel_probe();
}

std::optional<Stop> note_idle(std::uint32_t work, Time least_ns) {
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  ++slot.idle_streak;
  slot.effects.idle_work += work;
  const std::uint32_t units = slot.idle_streak <= short_wait ? std::min(work, units_in_a_short_wait) : work;
  slot.time += std::max(least_ns, units * slot.grant.unit_ns);
  slot.grant.idle_budget -= work;
  thread.fuel = fuel_for_a_turn;
  thread.locks_in_a_row = 0;
  if (thread.probe.is_active()) return after_probed_pass() ? std::optional(Stop::idle) : std::nullopt;

  if (slot.time >= slot.grant.horizon)
    slot.grant.idle_budget = std::min<std::int64_t>(slot.grant.idle_budget, 0);
  const std::int64_t grace = thread.locks_held > 0 ? grace_under_lock : 0;
  return slot.grant.idle_budget + grace <= 0 || slot.detached ? std::optional(Stop::idle) : std::nullopt;
}

std::optional<Stop> note_point(std::int32_t fuel, Time cost_ns, bool may_be_part_of_poll) {
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  slot.time += cost_ns;
  thread.fuel -= fuel;
  if (slot.detached) return Stop::ready;
  SwitchPoints& points = may_be_part_of_poll && slot.idle_streak > 0 ? slot.idle_points : slot.points;
  ++points.passed;
  if (points.is_due()) return Stop::point;
  if (thread.fuel > 0) return std::nullopt;
  slot.idle_streak = 0;
  return Stop::ready;
}

void after_io(const Trap& trap) {
  note_progress();
  this_slot().effects.changed_io = true;
  hand_over_if(trap.context, note_point(fuel_for_io, io_cost_ns));
}

long after_plain_call(const Trap& trap, long result) {
  Thread& thread = this_thread();
  thread.failures_in_a_row = result < 0 ? thread.failures_in_a_row + 1 : 0;
  if (thread.failures_in_a_row > failures_that_are_a_wait) {
    after_nothing(trap);
  } else if (++thread.plain_calls > plain_calls_in_a_turn) {
    thread.slot->time += thread.plain_calls * io_cost_ns;
    thread.slot->effects.changed_io = true;
    hand_over(trap.context, Stop::ready);
  }
  return result;
}

Time deadline_in(Time duration) {
  const ThreadSlot& slot = this_slot();
  if (duration == 0) return slot.time;
  duration = std::max(duration, idle_work::trap * slot.grant.unit_ns);
  return duration > no_deadline - slot.time ? no_deadline : slot.time + duration;
}

}  // namespace verbcheck::exec::runtime
