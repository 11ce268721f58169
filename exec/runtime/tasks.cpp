#include "tasks.hpp"

#include <asm/prctl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <climits>

#include "files.hpp"
#include "futex.hpp"
#include "ids.hpp"
#include "timers.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

constexpr Time spawn_cost_ns = 10'000;

struct CloneArguments {
  long flags;
  long stack = 0;
  long parent_id = 0;
  long child_id = 0;
  long tls = 0;
};

std::uint32_t index_of(const ThreadSlot& slot) {
  return static_cast<std::uint32_t>(&slot - control->slots.data());
}

// As with the kernel's ids, a slot is used again only when all have been, and its holder has been reaped.
ThreadSlot* new_slot(bool is_process) {
  for (std::uint32_t tries = 1; tries < Control::max_threads; ++tries) {
    const std::uint32_t index = control->last_slot = control->last_slot % (Control::max_threads - 1) + 1;
    ThreadSlot& slot = control->slots[index];
    if (slot.real_id != 0 && kernel(SYS_tkill, slot.real_id, 0) != -ESRCH) continue;
    control->slots_used = std::max(control->slots_used, index + 1);
    memset(static_cast<void*>(&slot), 0, sizeof slot);
    slot.alive = 1;
    slot.process = is_process ? index : this_slot().process;
    slot.cpus = this_slot().cpus;
    slot.time = this_slot().time;
    if (is_process) slot.random_state = random_word();
    return &slot;
  }
  return nullptr;
}

long announce(const Trap& trap, ThreadSlot& child, long real) {
  if (real < 0) return real;
  child.real_id = static_cast<pid_t>(real);
  note_progress();
  this_slot().time += spawn_cost_ns;
  this_slot().subject = static_cast<std::int32_t>(index_of(child));
  hand_over(trap.context, Stop::spawned);
  hand_over_if(trap.context, note_point(0, 0));
  return control->first_id + index_of(child);
}

long fork_process(const Trap& trap, const CloneArguments& asked) {
  ThreadSlot* slot = new_slot(true);
  if (slot == nullptr) return -EAGAIN;
  const long child = kernel(SYS_clone, asked.flags, 0, asked.parent_id, asked.child_id, asked.tls);
  if (child != 0) return announce(trap, *slot, child);

  Thread& thread = this_thread();
  thread.slot = slot;
  thread.exit_futex = 0;
  forget_timers();
  forget_probe_timer();
  become(thread);
  await_turn();
  if (asked.stack != 0) trap.context.uc_mcontext.gregs[REG_RSP] = asked.stack;
  return 0;
}

// The child goes on from a copy of the parent's signal frame.
void prepare_context(Thread& child, const ucontext_t& parent, long stack) {
  constexpr std::size_t size_of_float_state_at = 468;  // In the words that fxsave leaves to software.
  ucontext_t& context = child.first_context;
  memcpy(&context, &parent, offsetof(ucontext_t, uc_sigmask) + sizeof(SignalSet));
  const auto* float_state = reinterpret_cast<const std::byte*>(parent.uc_mcontext.fpregs);
  std::uint32_t size = 0;
  memcpy(&size, float_state + size_of_float_state_at, sizeof size);
  memcpy(child.first_float_state.data(), float_state,
         std::clamp<std::size_t>(size, sizeof(_libc_fpstate), child.first_float_state.size()));
  context.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(child.first_float_state.data());
  context.uc_mcontext.gregs[REG_RAX] = 0;
  context.uc_mcontext.gregs[REG_RSP] = stack;
  context.uc_stack = signal_stack_of(child);
}

// A thread, a child of posix_spawn, or a sanitizer's helper.
long clone_in_same_memory(const Trap& trap, const CloneArguments& asked) {
  Thread& parent = this_thread();
  const bool is_thread = (asked.flags & CLONE_THREAD) != 0;
  const bool is_spawn = !is_thread && (asked.flags & CLONE_VFORK) != 0;
  ThreadSlot* slot = new_slot(!is_thread);
  Thread* child = slot == nullptr ? nullptr : new_thread(*slot, is_thread ? parent.process : nullptr);
  if (child == nullptr) return -EAGAIN;
  if (!is_thread) child->process->actions = parent.process->actions;
  child->process->has_sanitizer = parent.process->has_sanitizer;
  child->is_unscheduled = !is_thread && !is_spawn;
  if ((asked.flags & CLONE_CHILD_CLEARTID) != 0) child->exit_futex = asked.child_id;
  prepare_context(*child, trap.context, asked.stack);

  const long real =
      verbcheck_clone(asked.flags & ~CLONE_VFORK, child->signal_stack.data() + child->signal_stack.size(),
                      asked.parent_id, asked.child_id, asked.tls, child);
  if (real > 0 && !is_thread && !is_spawn) {
    parent.is_unscheduled = parent.slot->must_be_awaited = true;
    parent.helper = slot->real_id = static_cast<pid_t>(real);
    return shown_id(real);
  }
  const long shown = announce(trap, *slot, real);
  while (is_spawn && real > 0 && slot->alive != 0) hand_over(trap.context, Stop::io);
  if (is_spawn || real < 0) kernel(SYS_munmap, child, sizeof(Thread));
  return shown;
}

// A child of vfork would overwrite the signal frame of its parent, so it gets memory of its own.
long clone_task(const Trap& trap, CloneArguments asked) {
  if (asked.stack == 0) asked.flags &= ~(CLONE_VM | CLONE_VFORK);
  if ((asked.flags & CLONE_VM) != 0) return clone_in_same_memory(trap, asked);
  asked.flags &= ~CLONE_VFORK;
  return fork_process(trap, asked);
}

// The supervisor lets the joiner run only when the kernel has cleared `alive`, and the stack is free.
long exit_thread(const Trap& trap) {
  Thread& thread = this_thread();
  if (thread.is_unscheduled) return trap.pass_on();
  hand_over(trap.context, Stop::ready);
  delete_probe_timer();
  if (thread.exit_futex != 0) {
    reinterpret_cast<std::atomic<int>*>(thread.exit_futex)->store(0);
    wake_futex(thread.exit_futex, true, INT_MAX);
  }
  thread.slot->alive = 1;
  announce_end(trap.context, Stop::thread_exit, trap.integer(0));
  kernel(SYS_set_tid_address, &thread.slot->alive);
  const bool is_first_thread = thread.slot == &process_slot();  // It holds the process's state.
  const auto here = word_of(__builtin_frame_address(0)) - word_of(&thread);
  if (!is_first_thread && (here < 0 || here > long{sizeof(Thread)}))
    kernel(SYS_munmap, &thread, sizeof(Thread));
  return trap.pass_on();
}

long wait_for_child(const Trap& trap, int options_at) {
  Thread& thread = this_thread();
  const bool gives_info = trap.number == SYS_waitid;
  auto* info = trap.pointer<siginfo_t>(2);
  Trap attempt = trap;
  siginfo_t own_info{};
  if (gives_info && info == nullptr) attempt.arguments[2] = word_of(info = &own_info);
  if (!thread.is_unscheduled) attempt.arguments[options_at] |= WNOHANG;
  const bool may_wait = (trap.arguments[options_at] & WNOHANG) == 0;

  const long result = wait_until(trap, {.deadline = may_wait ? no_deadline : 0}, [&]() -> Result {
    const long found = attempt.pass_on();
    return found == 0 && (!gives_info || info->si_pid == 0) ? Result() : found;
  });
  if (result == interrupted && may_wait) return interruption(trap, true);
  if (result == timed_out || result == interrupted) return 0;
  if (result < 0) return result;
  if (auto* usage = trap.pointer<rusage>(options_at + 1)) *usage = {};
  if (thread.helper != 0 && result == thread.helper) {
    thread.helper = 0;
    thread.is_unscheduled = thread.slot->must_be_awaited = false;
  }
  if (gives_info) show_sender(*info);
  return shown_id(result);
}

}  // namespace

Thread* new_thread(ThreadSlot& slot, Process* process) {
  const long memory =
      kernel(SYS_mmap, 0, sizeof(Thread), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory < 0) return nullptr;
  auto* thread = reinterpret_cast<Thread*>(memory);
  thread->self = thread;
  thread->slot = &slot;
  thread->process = process != nullptr ? process : &thread->own_process;
  return thread;
}

bool trap_system_calls() {
  return kernel(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, verbcheck_untrapped_begin,
                word_of(verbcheck_untrapped_end) - word_of(verbcheck_untrapped_begin), nullptr) == 0;
}

bool become(Thread& thread) {
  return kernel(SYS_arch_prctl, ARCH_SET_GS, &thread) == 0 && trap_system_calls();
}

Result task_call(Trap& trap) {
  const auto& [first, second, third, fourth, fifth, unused] = trap.arguments;
  switch (trap.number) {
    case SYS_clone: return clone_task(trap, {first, second, third, fourth, fifth});
    case SYS_clone3: return -ENOSYS;  // The C library then uses clone.
    case SYS_fork:
    case SYS_vfork: return clone_task(trap, {SIGCHLD});
    case SYS_execve:
    case SYS_execveat: return replace_program(trap);
    case SYS_set_tid_address: this_thread().exit_futex = first; return trap.pass_on();
    case SYS_exit: return exit_thread(trap);
    case SYS_exit_group:
      announce_end(trap.context, Stop::exit, trap.integer(0) & 0xff);
      return trap.pass_on();
    case SYS_wait4: return wait_for_child(trap, 2);
    case SYS_waitid: return wait_for_child(trap, 3);
    default: return {};
  }
}

}  // namespace verbcheck::exec::runtime

void verbcheck_start_child(void* argument) {
  using namespace verbcheck::exec::runtime;
  Thread& thread = *static_cast<Thread*>(argument);
  become(thread);
  if (thread.process == &thread.own_process) kernel(SYS_set_tid_address, &thread.slot->alive);
  if (!thread.is_unscheduled) await_turn();
  before_return(thread.first_context);
  verbcheck_resume(&thread.first_context);
}
