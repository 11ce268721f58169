#include "timers.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/time.h>

#include <algorithm>
#include <span>

#include "clocks.hpp"
#include "ids.hpp"

namespace verbcheck::exec::runtime {
namespace {

using Kind = Timer::Kind;

constexpr Time disarmed = 0;
constexpr unsigned long set_ticks = _IOW('T', 0, std::uint64_t);  // TFD_IOC_SET_TICKS

std::span<Timer> timers() {
  return {this_thread().process->timers.data(), this_thread().process->timers_used};
}

Timer* find(Kind kind, int id) {
  for (Timer& timer : timers()) {
    if (timer.kind == kind && (kind == Kind::none || timer.id == id)) return &timer;
  }
  return nullptr;
}

Timer* entry_of_file(int file) {
  if (const Timer* other = find(Kind::other_descriptor, file)) file = other->owner;
  Timer* own = find(Kind::file, file);
  return own != nullptr ? own : find(Kind::parents_file, file);
}

Timer* timer_of(const Trap& trap, Kind kind) {
  if (kind == Kind::posix) return find(kind, trap.integer(0));
  adopt_timer_file(trap.integer(0));
  return entry_of_file(trap.integer(0));
}

bool is_running(const Timer& timer) { return timer.due != disarmed && timer.kind != Kind::parents_file; }

// A timer for which the table has no room runs on real time.
void add(Kind kind, int id, int clock) {
  Process& process = *this_thread().process;
  Timer* timer = find(kind, id);
  if (timer == nullptr) timer = find(Kind::none, 0);
  if (timer == nullptr && process.timers_used < process.timers.size())
    timer = &process.timers[process.timers_used++];
  if (timer == nullptr) return control->note(Escape::cpu_timer);
  *timer = {kind, id, clock};
}

// Returns how many times it has expired.
std::uint64_t advance(Time& due, Time interval) {
  const Time now = this_slot().time;
  if (due == disarmed || due > now) return 0;
  const std::uint64_t count = interval == 0 ? 1 : 1 + (now - due) / interval;
  due = interval == 0 ? disarmed : due + count * interval;
  return count;
}

constexpr itimerspec at_once{.it_value = {.tv_nsec = 1}};

void fire_posix(int id) {
  kernel(SYS_timer_settime, id, 0, &at_once, nullptr);
  for (itimerspec left = at_once; left.it_value.tv_nsec != 0 && kernel(SYS_timer_gettime, id, &left) == 0;) {
  }
}

void fire_file(int file, std::uint64_t count) {
  pollfd readable{file, POLLIN};
  if (std::uint64_t unread = 0; kernel(SYS_poll, &readable, 1, 0) == 1) {
    kernel(SYS_read, file, &unread, sizeof unread);
    count += unread;
  }
  if (kernel(SYS_ioctl, file, set_ticks, &count) == 0) return;
  // Not every kernel has that request. Several expiries then count as one.
  if (kernel(SYS_timerfd_settime, file, 0, &at_once, nullptr) == 0) kernel(SYS_poll, &readable, 1, -1);
}

itimerspec state_of(Time due, Time interval) {
  return {timespec_of(interval), timespec_of(due == disarmed ? 0 : std::max<Time>(time_left(due), 1))};
}

long set(const Trap& trap, Kind kind) {
  Timer* timer = timer_of(trap, kind);
  const auto* given = trap.pointer<const itimerspec>(2);
  if (timer == nullptr || given == nullptr) return trap.pass_on();
  const itimerspec wanted = *given;
  const itimerspec off{};
  if (const long result = kernel(trap.number, timer->id, 0, &off, nullptr); result < 0) return result;
  if (auto* old = trap.pointer<itimerspec>(3)) *old = state_of(timer->due, timer->interval);
  process_slot().has_used_timers = true;
  const Time value = duration_of(wanted.it_value);
  const bool is_absolute = (trap.integer(1) & TIMER_ABSTIME) != 0;
  const Time due = is_absolute ? when_clock_shows(timer->clock, wanted.it_value) : this_slot().time + value;
  timer->due = value == 0 ? disarmed : std::max<Time>(due, 1);
  timer->interval = duration_of(wanted.it_interval);
  return 0;
}

long get(const Trap& trap, Kind kind) {
  const long result = trap.pass_on();
  if (const Timer* timer = timer_of(trap, kind); timer != nullptr && result == 0)
    *trap.pointer<itimerspec>(1) = state_of(timer->due, timer->interval);
  return result;
}

long create_posix(Trap& trap) {
  sigevent event{};
  if (const auto* given = trap.pointer<const sigevent>(1)) {
    event = *given;
    event._sigev_un._tid = static_cast<pid_t>(real_id(event._sigev_un._tid));
    trap.arguments[1] = word_of(&event);
  }
  const long result = trap.pass_on();
  if (result < 0) return result;
  const int clock = trap.integer(0);
  const bool counts_cpu = clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  counts_cpu ? control->note(Escape::cpu_timer) : add(Kind::posix, *trap.pointer<int>(2), clock);
  return result;
}

itimerval exchange_alarm(const itimerval* wanted) {
  ThreadSlot& process = process_slot();
  const Time left = process.alarm_at == disarmed ? 0 : std::max<Time>(time_left(process.alarm_at), 1000);
  const itimerval before{timeval_of(process.alarm_interval), timeval_of(left)};
  if (wanted == nullptr) return before;
  process.has_used_timers = true;
  const Time value = duration_of(wanted->it_value);
  process.alarm_at = value == 0 ? disarmed : this_slot().time + value;
  process.alarm_interval = duration_of(wanted->it_interval);
  return before;
}

long interval_timer(const Trap& trap, const itimerval* wanted, itimerval* old) {
  if (trap.integer(0) != ITIMER_REAL) {
    if (wanted != nullptr && duration_of(wanted->it_value) != 0) control->note(Escape::cpu_timer);
    return trap.pass_on();
  }
  const itimerval before = exchange_alarm(wanted);
  if (old != nullptr) *old = before;
  return 0;
}

long set_alarm(unsigned seconds) {
  const itimerval wanted{.it_value = {.tv_sec = seconds}};
  const timeval left = exchange_alarm(&wanted).it_value;
  return left.tv_sec + (left.tv_usec > 0 ? 1 : 0);
}

}  // namespace

Time next_timer() {
  Time next = process_slot().alarm_at == disarmed ? no_deadline : process_slot().alarm_at;
  for (const Timer& timer : timers()) {
    if (is_running(timer)) next = std::min(next, timer.due);
  }
  return next;
}

void fire_due_timers() {
  if (next_timer() > this_slot().time) return;
  this_slot().effects.fired_timer = true;
  ThreadSlot& process = process_slot();
  if (advance(process.alarm_at, process.alarm_interval) != 0) kernel(SYS_kill, process.real_id, SIGALRM);
  for (Timer& timer : timers()) {
    if (const std::uint64_t count = is_running(timer) ? advance(timer.due, timer.interval) : 0)
      timer.kind == Kind::posix ? fire_posix(timer.id) : fire_file(timer.id, count);
  }
}

bool is_timer_file(int file) { return entry_of_file(file) != nullptr; }

void forget_timer_file(int file) {
  if (Timer* other = find(Kind::other_descriptor, file)) return void(*other = {});
  Timer* timer = entry_of_file(file);
  if (timer == nullptr) return;
  for (Timer& other : timers()) {
    if (other.kind != Kind::other_descriptor || other.owner != file) continue;
    if (timer->id == file) {
      timer->id = std::exchange(other, {}).id;
    } else {
      other.owner = timer->id;
    }
  }
  if (timer->id == file) *timer = {};
}

void share_timer_file(int file, int copy) {
  const Timer* timer = entry_of_file(file);
  if (timer == nullptr) return;
  add(Kind::other_descriptor, copy, timer->clock);
  if (Timer* other = find(Kind::other_descriptor, copy)) other->owner = timer->id;
}

void forget_timers() {
  for (Timer& timer : timers()) {
    if (timer.kind == Kind::posix) timer = {};
    if (timer.kind == Kind::file) timer.kind = Kind::parents_file;
  }
}

void adopt_timer_file(int file) {
  Timer* timer = entry_of_file(file);
  if (timer != nullptr && std::exchange(timer->kind, Kind::file) == Kind::parents_file)
    process_slot().has_used_timers = true;
}

Result timer_call(Trap& trap) {
  switch (trap.number) {
    case SYS_alarm: return set_alarm(trap.integer(0));
    case SYS_setitimer: return interval_timer(trap, trap.pointer<itimerval>(1), trap.pointer<itimerval>(2));
    case SYS_getitimer: return interval_timer(trap, nullptr, trap.pointer<itimerval>(1));
    case SYS_timer_create: return create_posix(trap);
    case SYS_timer_settime: return set(trap, Kind::posix);
    case SYS_timer_gettime: return get(trap, Kind::posix);
    case SYS_timer_delete:
      if (Timer* timer = find(Kind::posix, trap.integer(0))) *timer = {};
      return trap.pass_on();
    case SYS_timerfd_create: {
      const long file = trap.pass_on();
      if (file >= 0) add(Kind::file, static_cast<int>(file), trap.integer(0));
      return file;
    }
    case SYS_timerfd_settime: return set(trap, Kind::file);
    case SYS_timerfd_gettime: return get(trap, Kind::file);
    default: return {};
  }
}

}  // namespace verbcheck::exec::runtime
