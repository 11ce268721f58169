#include <utility>

#include "state.hpp"

namespace verbcheck::exec::runtime {
namespace {

// The period doubles each time that it finds no spin. Beyond the longest, the supervisor's own looks will do.
constexpr long shortest_period_ns = 25'000;
constexpr long period_before_first_spin_ns = 500'000;
constexpr long longest_period_ns = 4'000'000;
// A counter, and the word that is being loaded.
constexpr int most_registers_changed_by_spin = 3;
constexpr std::uint64_t size_of_small_loop = 32;

void set_timer(long period_ns) {
  Probe& probe = this_thread().probe;
  if (!probe.has_timer) {
    sigevent event{.sigev_value = {probe_mark}, .sigev_signo = probe_signal, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = static_cast<pid_t>(kernel(SYS_gettid));
    probe.has_timer = kernel(SYS_timer_create, CLOCK_MONOTONIC, &event, &probe.timer) == 0;
  }
  const itimerspec once{.it_value = {.tv_nsec = period_ns}};
  probe.is_timer_armed = probe.has_timer && kernel(SYS_timer_settime, probe.timer, 0, &once, nullptr) == 0;
  probe.entries_when_armed = this_slot().entries.load(std::memory_order_relaxed);
}

}  // namespace

void expect_spins() {
  Probe& probe = this_thread().probe;
  probe.timer_period_ns = probe.last_spin != 0 ? shortest_period_ns : period_before_first_spin_ns;
}

void note_spin(const ucontext_t& context) {
  this_thread().probe.last_spin = context.uc_mcontext.gregs[REG_RIP];
  expect_spins();
}

void arm_probe_timer() {
  const Probe& probe = this_thread().probe;
  if (probe.timer_period_ns != 0 && !probe.is_timer_armed) set_timer(probe.timer_period_ns);
}

// Steps are slow, so two samples of the registers come first, unless the thread has spun here before.
bool looks_like_spin(const ucontext_t& context) {
  Probe& probe = this_thread().probe;
  probe.is_timer_armed = false;
  if (probe.is_active()) return false;
  if (context.uc_mcontext.gregs[REG_RIP] - probe.last_spin < size_of_small_loop) return true;
  int changed = 0;
  for (std::size_t i = 0; i < probe.sample.size(); ++i) {
    const greg_t value = context.uc_mcontext.gregs[i];
    changed += std::exchange(probe.sample[i], value) != value ? 1 : 0;
  }
  const bool was_quiet = this_slot().entries == probe.entries_when_armed;
  if (was_quiet && changed <= most_registers_changed_by_spin) return true;
  probe.timer_period_ns = probe.timer_period_ns < longest_period_ns ? 2 * probe.timer_period_ns : 0;
  if (probe.timer_period_ns != 0)
    set_timer(was_quiet && !probe.has_just_sampled ? shortest_period_ns : probe.timer_period_ns);
  probe.has_just_sampled = was_quiet && !probe.has_just_sampled;
  return false;
}

void forget_probe_timer() {
  Probe& probe = this_thread().probe;
  probe.has_timer = probe.is_timer_armed = false;
}

void delete_probe_timer() {
  if (this_thread().probe.has_timer) kernel(SYS_timer_delete, this_thread().probe.timer);
  forget_probe_timer();
}

}  // namespace verbcheck::exec::runtime
