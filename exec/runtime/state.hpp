// What the runtime keeps for a process and for each of its threads.
//
// The runtime makes a program's threads take turns, and simulates their time. The real kernel still does
// their system calls, which reach the runtime first as SIGSYS. All waiting is done inside a signal handler,
// with every signal blocked; the program's own handlers run when that returns.
#pragma once

#include <ucontext.h>

#include <optional>

#include "exec/wire/control.hpp"
#include "freestanding.hpp"
#include "kernel.hpp"
#include "probe.hpp"

namespace verbcheck::exec::runtime {

using SignalSet = std::uint64_t;

// As the kernel has it.
struct SignalAction {
  void (*handler)(int, siginfo_t*, void*);
  std::uint64_t flags;
  void (*restorer)();
  SignalSet mask;
};

// A POSIX timer or a timerfd. The kernel's own stays disarmed until the simulated time has come.
struct Timer {
  enum class Kind : std::uint8_t { none, posix, file, parents_file, other_descriptor };

  Kind kind;
  int id;
  int clock;
  Time due;
  Time interval;
  int owner;  // For another descriptor of a timerfd: the one whose entry has the times.
};

struct Process {
  std::array<SignalAction, 65> actions;  // As the program has set them.
  std::array<Timer, 256> timers;
  std::size_t timers_used;
  bool has_sanitizer;
  bool epolls_outside;
  bool has_file_locks;
};

enum class Clock : std::uint8_t { system, time_stamp_counter };

struct Thread {
  static constexpr std::size_t signal_stack_size = 256 << 10;

  Thread* self;  // The GS register points here. Unlike TLS, it is not shared with a child of posix_spawn.
  ThreadSlot* slot;
  Process* process;
  long exit_futex;  // Where pthread_join waits.

  // A sanitizer's helper stops all threads with ptrace. It and its parent do without turns meanwhile.
  bool is_unscheduled;
  pid_t helper;

  bool is_calling_device;
  std::int32_t fuel;  // How many more locks and small transfers it may do in this turn.
  std::uint32_t locks_held;
  std::uint32_t locks_in_a_row;
  std::uint32_t plain_calls;  // System calls that concern nobody else, in this turn.
  std::uint32_t failures_in_a_row;
  Clock last_clock;
  std::uint64_t readings_in_a_row;
  Time first_reading;  // Of those.
  Probe probe;

  // Only for a new thread, to start from.
  ucontext_t first_context;
  alignas(64) std::array<std::byte, 16 << 10> first_float_state;
  Process own_process;  // For a process that shares its parent's memory.

  alignas(64) std::array<std::byte, signal_stack_size> signal_stack;
};

// A system call, as the thread has made it.
struct Trap {
  template <class Type>
  Type* pointer(int index) const {
    return reinterpret_cast<Type*>(arguments[index]);
  }
  int integer(int index) const { return static_cast<int>(arguments[index]); }
  long pass_on() const {
    return verbcheck_syscall(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                             arguments[5], number);
  }

  ucontext_t& context;
  long number;
  std::array<long, 6> arguments;
};

// What a part of the runtime says to a system call: its result, or nothing if the call is not that part's.
using Result = std::optional<long>;

extern Control* control;

inline Thread& this_thread() {
  Thread* thread = nullptr;
  asm volatile("mov %%gs:0, %0" : "=r"(thread));
  return *thread;
}
inline ThreadSlot& this_slot() { return *this_thread().slot; }
inline ThreadSlot& process_slot() { return control->slots[this_slot().process]; }

}  // namespace verbcheck::exec::runtime
