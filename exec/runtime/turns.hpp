// When a thread hands over to the supervisor, and what its steps cost in simulated time.
#pragma once

#include "signals.hpp"

namespace verbcheck::exec::runtime {

// A system call of our own. Code outside a signal handler makes it to get into one, where it can hand over.
// Its argument is the Stop.
inline constexpr long hand_over_call = 0x7664;

// Both must be called with all signals blocked.
void await_turn();
void hand_over(const ucontext_t& context, Stop why, Time deadline = no_deadline);
// For a thread that is about to go: the supervisor waits for its end, and not for another hand-over.
void announce_end(const ucontext_t& context, Stop why, int number);

// ---- These only count. Where they return a Stop, the thread must hand over with it.
void note_progress();
// `least_ns` is what the step takes even if the supervisor does not stretch it.
[[nodiscard]] std::optional<Stop> note_idle(std::uint32_t work, Time least_ns = 0);
[[nodiscard]] std::optional<Stop> note_point(std::int32_t fuel, Time cost_ns,
                                             bool may_be_part_of_poll = false);

inline void hand_over_if(const ucontext_t& context, std::optional<Stop> why) {
  if (why) hand_over(context, *why);
}

// For a system call that has moved data, or has otherwise changed what other threads' calls would find.
void after_io(const Trap& trap);
// For one that has found nothing, and does not wait.
inline void after_nothing(const Trap& trap) { hand_over_if(trap.context, note_idle(idle_work::trap)); }
// For one that concerns nobody else. Such calls take no time, so a cache on the disk cannot change a run.
long after_plain_call(const Trap& trap, long result);

// A wait that is short may last longer than asked, if the thread has long found nothing.
Time deadline_in(Time duration);

// No system call returns these.
inline constexpr long interrupted = -4096;
inline constexpr long timed_out = -4097;

struct Wait {
  Stop why = Stop::io;
  Time deadline = no_deadline;
  std::optional<SignalSet> mask;  // In place of the thread's own.
  bool is_outside = false;
};

// Calls `attempt` at each turn until it gives a result.
template <class Attempt>
long wait_until(const Trap& trap, const Wait& wait, Attempt attempt) {
  ThreadSlot& slot = this_slot();
  for (bool has_waited = false;; has_waited = true) {
    if (const Result result = attempt()) return *result;
    if (next_signal(wait.mask.value_or(mask_of(trap.context))) != 0) return interrupted;
    if (slot.time >= wait.deadline) {
      has_waited ? static_cast<void>(++slot.idle_streak) : after_nothing(trap);
      return timed_out;
    }
    slot.waits_outside = wait.is_outside;
    hand_over(trap.context, wait.why, wait.deadline);
  }
}

}  // namespace verbcheck::exec::runtime
