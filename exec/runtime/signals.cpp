#include "signals.hpp"

#include <poll.h>

#include "clocks.hpp"
#include "ids.hpp"
#include "rdtsc_sites.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr int last_signal = 64;
constexpr int by_user_dispatch = 2;  // SYS_USER_DISPATCH
constexpr std::uint64_t has_restorer = 0x04000000;
constexpr std::uint64_t resets_handler = SA_RESETHAND;
constexpr SignalSet all_signals = ~SignalSet{0};
constexpr SignalSet ignored_by_default =
    set_of(SIGCHLD) | set_of(SIGCONT) | set_of(SIGURG) | set_of(SIGWINCH);
constexpr SignalSet stop_signals = set_of(SIGSTOP) | set_of(SIGTSTP) | set_of(SIGTTIN) | set_of(SIGTTOU);

SignalAction& action_of(int signal) { return this_thread().process->actions[signal]; }
bool is_default(const SignalAction& action) { return action.handler == nullptr; }
bool is_ignore(const SignalAction& action) { return word_of(action.handler) == word_of(SIG_IGN); }
bool is_fatal_by_default(int signal) { return (set_of(signal) & (ignored_by_default | stop_signals)) == 0; }

long set_action(int signal, const SignalAction* action, SignalAction* before = nullptr) {
  return kernel(SYS_rt_sigaction, signal, action, before, sizeof(SignalSet));
}

void die_of(int signal, ucontext_t& context) {
  set_mask(all_signals);
  announce_end(context, Stop::death, signal);
  const SignalAction by_default{};
  set_action(signal, &by_default);
  kernel(SYS_tgkill, kernel(SYS_getpid), kernel(SYS_gettid), signal);
  set_mask(~set_of(signal));
}

void install(int signal);

void pass_to_program(int signal, siginfo_t* info, void* saved) {
  auto& context = *static_cast<ucontext_t*>(saved);
  const SignalAction action = action_of(signal);
  const bool is_fault = info->si_code > 0 && (signal == SIGSEGV || signal == SIGTRAP || signal == SIGSYS);
  if (is_default(action) || is_ignore(action)) {
    if (is_fault || (is_default(action) && is_fatal_by_default(signal))) die_of(signal, context);
    return;
  }
  if ((action.flags & resets_handler) != 0) {
    action_of(signal).handler = nullptr;
    install(signal);
  }
  cancel_probe();
  show_sender(*info);
  if ((set_of(signal) & reserved_signals) != 0)
    set_mask((mask_of(context) | action.mask) & ~reserved_signals);
  action.handler(signal, info, saved);
  mask_of(context) &= ~reserved_signals;
}

void on_reserved_signal(int signal, siginfo_t* info, void* saved) {
  auto& context = *static_cast<ucontext_t*>(saved);
  if (signal == SIGSYS && info->si_code == by_user_dispatch) return on_system_call(context);
  if (signal == SIGTRAP && info->si_code == TRAP_TRACE) return on_single_step(context);
  if (signal == probe_signal && info->si_code < 0 && info->si_value.sival_int == probe_mark)
    return on_probe_signal(context, info->si_code == SI_TIMER);
  if (signal == SIGSEGV && info->si_code == SI_KERNEL) {
    if (follow_moved_instruction(context)) return;
    if (read_time_stamp_counter(context)) return before_return(context);
  }
  pass_to_program(signal, info, saved);
}

void install(int signal) {
  const SignalAction& wanted = action_of(signal);
  SignalAction real{pass_to_program, (wanted.flags & ~resets_handler) | SA_SIGINFO | has_restorer,
                    verbcheck_sigreturn, wanted.mask & ~reserved_signals};
  if ((set_of(signal) & reserved_signals) != 0) {
    // Go asks for the signal stack everywhere, since its own stacks are small.
    const std::uint64_t stack = signal == SIGSEGV ? SA_ONSTACK : wanted.flags & SA_ONSTACK;
    real = {on_reserved_signal, stack | SA_RESTART | SA_SIGINFO | has_restorer, verbcheck_sigreturn,
            all_signals};
  } else if (is_ignore(wanted) || (is_default(wanted) && !is_fatal_by_default(signal))) {
    real = wanted;
  }
  set_action(signal, &real);
}

long change_action(const Trap& trap) {
  const int signal = trap.integer(0);
  if (signal < 1 || signal > last_signal || signal == SIGKILL || signal == SIGSTOP) return trap.pass_on();
  const SignalAction before = action_of(signal);
  if (const auto* wanted = trap.pointer<const SignalAction>(1)) {
    action_of(signal) = *wanted;
    install(signal);
  }
  if (auto* old = trap.pointer<SignalAction>(2)) *old = before;
  return 0;
}

long change_mask(const Trap& trap) {
  const int how = trap.integer(0);
  const auto* given = trap.pointer<const SignalSet>(1);
  // Some libraries find out in this way whether an address can be read.
  if (given != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return trap.pass_on();
  SignalSet& mask = mask_of(trap.context);
  const SignalSet before = mask;
  if (given != nullptr)
    mask = how == SIG_BLOCK ? mask | *given : how == SIG_UNBLOCK ? mask & ~*given : *given;
  mask &= ~reserved_signals;
  if (auto* old = trap.pointer<SignalSet>(2)) *old = before;
  return 0;
}

// Where the program has no signal stack, the runtime's own stands in, so that an overflow can be reported.
long change_stack(const Trap& trap) {
  const stack_t own = signal_stack_of(this_thread());
  stack_t& current = trap.context.uc_stack;  // The kernel sets it again when the handler returns.
  const stack_t before = current.ss_sp == own.ss_sp ? stack_t{.ss_flags = SS_DISABLE} : current;
  if (const auto* wanted = trap.pointer<const stack_t>(0)) {
    const stack_t next = (wanted->ss_flags & SS_DISABLE) != 0 ? own : *wanted;
    const long result = kernel(SYS_sigaltstack, &next, nullptr);
    if (result < 0 && result != -EPERM) return result;
    current = next;
  }
  if (auto* old = trap.pointer<stack_t>(1)) *old = before;
  return 0;
}

long send(const Trap& trap, int target, int signal) {
  const long result = trap.pass_on();
  if (result < 0 || signal == 0) return after_plain_call(trap, result);
  this_slot().subject = target;
  this_slot().number = signal;
  hand_over(trap.context, Stop::signaled);
  return result;
}

long await_signal(const Trap& trap) {
  const timespec at_once{};
  const SignalSet wanted = *trap.pointer<SignalSet>(0) & ~reserved_signals;
  auto* info = trap.pointer<siginfo_t>(1);
  const long result =
      wait_until(trap, {Stop::sleep, deadline_after(trap.pointer<timespec>(2))}, [&]() -> Result {
        const long taken = kernel(SYS_rt_sigtimedwait, &wanted, info, &at_once, trap.arguments[3]);
        return taken == -EAGAIN ? Result() : taken;
      });
  if (result > 0 && info != nullptr) show_sender(*info);
  return result == timed_out ? -EAGAIN : result == interrupted ? -EINTR : result;
}

long open_signal_file(Trap& trap) {
  const SignalSet wanted = *trap.pointer<SignalSet>(1) & ~reserved_signals;
  trap.arguments[1] = word_of(&wanted);
  return trap.pass_on();
}

long suspend(const Trap& trap, std::optional<SignalSet> mask) {
  wait_until(trap, {.why = Stop::sleep, .mask = mask}, [] { return Result(); });
  return interruption_under(trap, mask);
}

}  // namespace

SignalSet set_mask(SignalSet mask) {
  SignalSet before = 0;
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &before, sizeof mask);
  return before;
}

void take_over_signals() {
  for (int signal = 1; signal <= last_signal; ++signal) {
    if (signal == SIGKILL || signal == SIGSTOP) continue;
    set_action(signal, nullptr, &action_of(signal));
    install(signal);
  }
}

stack_t signal_stack_of(Thread& thread) {
  return {.ss_sp = thread.signal_stack.data(), .ss_size = thread.signal_stack.size()};
}

// The kernel queues even an ignored signal while it is blocked.
int next_signal(SignalSet mask) {
  SignalSet pending = 0;
  kernel(SYS_rt_sigpending, &pending, sizeof pending);
  pending &= ~mask & ~set_of(probe_signal);
  for (int signal = 1; pending != 0 && signal <= last_signal; ++signal) {
    if ((pending & set_of(signal)) == 0 || is_ignore(action_of(signal))) continue;
    if (!is_default(action_of(signal)) || (set_of(signal) & ignored_by_default) == 0) return signal;
  }
  return 0;
}

long interruption(const Trap& trap, bool can_restart) {
  const SignalAction& action = action_of(next_signal(mask_of(trap.context)));
  if (!is_default(action) && !(can_restart && (action.flags & SA_RESTART) != 0)) return -EINTR;
  constexpr int size_of_syscall = 2;
  trap.context.uc_mcontext.gregs[REG_RIP] -= size_of_syscall;
  return trap.number;
}

// The thread's own mask may block the signal, so its handler has to run now.
long interruption_under(const Trap& trap, std::optional<SignalSet> mask) {
  if (!mask) return interruption(trap, false);
  this_slot().effects.ran = true;
  set_mask(*mask & ~reserved_signals);
  set_mask(all_signals);
  return -EINTR;
}

Result signal_setting_call(Trap& trap) {
  switch (trap.number) {
    case SYS_rt_sigaction: return change_action(trap);
    case SYS_rt_sigprocmask: return change_mask(trap);
    case SYS_sigaltstack: return change_stack(trap);
    case SYS_rt_sigpending: {
      const long result = trap.pass_on();
      if (result == 0) *trap.pointer<SignalSet>(0) &= mask_of(trap.context);
      return result;
    }
    default: return {};
  }
}

Result signal_call(Trap& trap) {
  constexpr int anybody = -1;
  switch (trap.number) {
    case SYS_kill:
    case SYS_rt_sigqueueinfo: return send(trap, trap.integer(0), trap.integer(1));
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo: return send(trap, trap.integer(0), trap.integer(2));
    case SYS_tkill:
    case SYS_pidfd_send_signal: return send(trap, anybody, trap.integer(1));
    case SYS_rt_sigtimedwait: return await_signal(trap);
    case SYS_signalfd:
    case SYS_signalfd4: return open_signal_file(trap);
    case SYS_rt_sigsuspend: return suspend(trap, *trap.pointer<SignalSet>(0));
    case SYS_pause: return suspend(trap, std::nullopt);
    default: return {};
  }
}

}  // namespace verbcheck::exec::runtime
