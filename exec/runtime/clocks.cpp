#include "clocks.hpp"

#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include <algorithm>
#include <utility>

#include "rdtsc_sites.hpp"
#include "timers.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr Time second = 1'000'000'000;
constexpr Time clock_tick = second / 100;
constexpr Time longest_duration = Time{1} << 62;

// A thread that does nothing but read a clock waits for it, so its readings come further and further apart.
struct Reading {
  Time first_ns;
  Time longest_ns;
  std::uint32_t work;
};
constexpr Reading system_reading{10, 1000, idle_work::poll};
constexpr Reading counter_reading{5, 20'000, idle_work::trap};
constexpr std::uint64_t readings_at_one_pace = 32;
// Where several threads poll until a deadline, a turn has only a reading or two of the counter. So each takes
// a small part of the time that the thread has waited.
constexpr Time parts_of_a_wait = 1024;
constexpr Time longest_part_ns = 250'000;
// Programs find the counter's rate by reading both clocks side by side, so a turn does not end between those.
constexpr std::uint64_t readings_kept_together = 4;

Time start_of(int clock) {
  switch (clock) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_TAI: return date_at_start_ns;
    case CLOCK_PROCESS_CPUTIME_ID:
    case CLOCK_THREAD_CPUTIME_ID: return 0;
    default: return clock < 0 ? 0 : uptime_at_start_ns;
  }
}

// What posts cost is known only once the supervisor has read them. Among the delays of a seed, that is not
// worth a turn: a later reading shows it.
std::optional<Stop> note_reading(Clock clock) {
  Thread& thread = this_thread();
  if (thread.slot->effects.posted && control->keeps_true_times) return Stop::ready;
  if (std::exchange(thread.last_clock, clock) != clock) thread.readings_in_a_row = 0;
  ++thread.probe.bare_passes;
  const Reading& reading = clock == Clock::system ? system_reading : counter_reading;
  if (thread.readings_in_a_row == 0) thread.first_reading = thread.slot->time;
  Time cost = std::min(reading.first_ns * (1 + thread.readings_in_a_row++ / readings_at_one_pace),
                       reading.longest_ns);
  if (clock == Clock::time_stamp_counter && thread.slot->polls_cq())
    cost = std::clamp((thread.slot->time - thread.first_reading) / parts_of_a_wait, cost, longest_part_ns);
  const bool is_first = thread.readings_in_a_row <= readings_kept_together;
  const std::optional<Stop> stop = note_idle(is_first ? idle_work::poll : reading.work, cost);
  const bool can_go_on = is_first && thread.slot->grant.idle_budget > -2 * std::int64_t{idle_work::trap};
  return can_go_on && !thread.slot->detached ? std::nullopt : stop;
}

Time reading() {
  ThreadSlot& slot = this_slot();
  return slot.time = control->latest_reading = std::max(slot.time, control->latest_reading);
}

Time read_in_handler(const ucontext_t& context, Clock clock) {
  hand_over_if(context, note_reading(clock));
  return reading();
}

Time read_outside_handler(Clock clock = Clock::system) {
  enter_from_program();
  if (const std::optional<Stop> why = note_reading(clock)) trapped(hand_over_call, word_of(*why));
  return reading();
}

std::uint64_t cycles_at(Time time) {
  constexpr Time millisecond = 1'000'000;
  const Time now = uptime_at_start_ns + time;
  return now / millisecond * control->tsc_khz + now % millisecond * control->tsc_khz / millisecond;
}

long give_time(Time now, int clock, timespec* time) {
  constexpr int last_clock = CLOCK_TAI;
  if (clock > last_clock) return -EINVAL;
  if (time == nullptr) return -EFAULT;
  *time = timespec_of(start_of(clock) + now);
  return 0;
}

long give_time_of_day(Time now, timeval* time, void* zone) {
  if (time != nullptr) *time = timeval_of(date_at_start_ns + now);
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

long give_seconds(Time now, time_t* seconds) {
  const auto whole = static_cast<time_t>((date_at_start_ns + now) / second);
  if (seconds != nullptr) *seconds = whole;
  return whole;
}

long sleep(const Trap& trap, int clock, bool is_absolute, const timespec* time, timespec* rest) {
  if (time == nullptr) return -EFAULT;
  if (time->tv_sec < 0 || time->tv_nsec < 0 || time->tv_nsec >= static_cast<long>(second)) return -EINVAL;
  Thread& thread = this_thread();
  ThreadSlot& slot = *thread.slot;
  const Time duration = is_absolute ? when_clock_shows(clock, *time) - slot.time : duration_of(*time);
  const Time deadline = deadline_in(duration);
  // The C library never makes this call. A sanitizer does, in a thread that would hide every deadlock.
  const bool is_sanitizers = trap.number == SYS_nanosleep && thread.process->has_sanitizer;
  const bool is_long = duration >= long_sleep_ns && !is_sanitizers;
  if (is_long) note_progress();
  // Nothing else is due before a nap like this ends, so the thread can skip it by itself.
  const bool is_alone = slot.grant.unit_ns != 0 && deadline < std::min(slot.grant.horizon, next_timer());
  if (duration == 0 || is_alone || thread.probe.is_checking_idleness()) {
    hand_over_if(trap.context, note_idle(idle_work::trap, duration));
    return 0;
  }
  slot.sleeps_long = is_long;
  const long result = wait_until(trap, {Stop::sleep, deadline}, [] { return Result(); });
  slot.sleeps_long = false;
  if (result == timed_out) {
    if (is_long) note_progress();
    return 0;
  }
  if (rest != nullptr && !is_absolute) *rest = timespec_of(std::min(duration, time_left(deadline)));
  return interruption(trap, false);
}

long give_usage(const Trap& trap) {
  const long result = trap.pass_on();
  if (result == 0) *trap.pointer<rusage>(1) = {timeval_of(read_in_handler(trap.context, Clock::system))};
  return result;
}

long give_ticks(const Trap& trap) {
  const Time now = read_in_handler(trap.context, Clock::system);
  if (auto* used = trap.pointer<tms>(0)) *used = {static_cast<clock_t>(now / clock_tick)};
  return static_cast<long>((uptime_at_start_ns + now) / clock_tick);
}

}  // namespace

Time duration_of(const timespec& time) {
  const auto seconds = static_cast<Time>(std::max<time_t>(time.tv_sec, 0));
  return seconds >= longest_duration / second ? longest_duration : seconds * second + time.tv_nsec;
}

Time duration_of(const timeval& time) { return duration_of(timespec{time.tv_sec, time.tv_usec * 1000}); }

timespec timespec_of(Time duration) {
  return {static_cast<time_t>(duration / second), static_cast<long>(duration % second)};
}

timeval timeval_of(Time duration) {
  return {static_cast<time_t>(duration / second), static_cast<long>(duration % second / 1000)};
}

Time when_clock_shows(int clock, const timespec& time) {
  return std::max(duration_of(time), start_of(clock) + this_slot().time) - start_of(clock);
}

Time deadline_after(const timespec* duration) {
  return duration == nullptr ? no_deadline : deadline_in(duration_of(*duration));
}

Time time_left(Time deadline) { return deadline - std::min(deadline, this_slot().time); }

bool read_time_stamp_counter(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  const std::uint64_t site = registers[REG_RIP];
  const std::size_t size = size_of_rdtsc_at(site);
  if (size == 0) return false;
  enter_from_program();
  note_trapped_rdtsc(site);
  const std::uint64_t cycles = cycles_at(read_in_handler(context, Clock::time_stamp_counter));
  registers[REG_RAX] = static_cast<std::uint32_t>(cycles);
  registers[REG_RDX] = static_cast<greg_t>(cycles >> 32);
  if (size == size_of_rdtscp) registers[REG_RCX] = 0;
  registers[REG_RIP] += static_cast<greg_t>(size);
  return true;
}

std::uint64_t verbcheck_read_counter() { return cycles_at(read_outside_handler(Clock::time_stamp_counter)); }

Result clock_call(Trap& trap) {
  const auto now = [&] { return read_in_handler(trap.context, Clock::system); };
  switch (trap.number) {
    case SYS_clock_gettime: return give_time(now(), trap.integer(0), trap.pointer<timespec>(1));
    case SYS_gettimeofday: return give_time_of_day(now(), trap.pointer<timeval>(0), trap.pointer<void>(1));
    case SYS_time: return give_seconds(now(), trap.pointer<time_t>(0));
    case SYS_getrusage: return give_usage(trap);
    case SYS_times: return give_ticks(trap);
    case SYS_nanosleep:
      return sleep(trap, CLOCK_MONOTONIC, false, trap.pointer<timespec>(0), trap.pointer<timespec>(1));
    case SYS_clock_nanosleep:
      return sleep(trap, trap.integer(0), (trap.integer(1) & TIMER_ABSTIME) != 0, trap.pointer<timespec>(2),
                   trap.pointer<timespec>(3));
    case SYS_sched_yield:
      ++this_thread().probe.bare_passes;
      after_nothing(trap);
      return 0;
    default: return {};
  }
}

long vdso_clock_gettime(int clock, timespec* time) { return give_time(read_outside_handler(), clock, time); }
long vdso_gettimeofday(timeval* time, void* zone) {
  return give_time_of_day(read_outside_handler(), time, zone);
}
long vdso_time(time_t* seconds) { return give_seconds(read_outside_handler(), seconds); }

}  // namespace verbcheck::exec::runtime
