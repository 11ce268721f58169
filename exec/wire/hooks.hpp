// How the replacement libraries tell the runtime what a thread does. The runtime lives in a namespace of the
// loader that has no symbols in common with the program, so it is reached through a system call that no
// kernel has.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string>

namespace verbcheck::exec {

inline constexpr long find_hooks_call = 0x7663;

// Any of them but `describe_wait` may give the turn to another thread.
struct Hooks {
  void (*switch_point)(const char* call);
  void (*journaled)();  // A post, or a poll that found something.
  void (*polled_empty_cq)(std::uint32_t cq);
  // In between, the thread uses only its socket to the supervisor.
  void (*begin_call)();
  void (*end_call)(bool changed_something);
  // For the report of a deadlock. It holds until the thread next makes progress.
  void (*describe_wait)(const char* text);
};

// Null in a process that is not under control.
inline const Hooks* runtime_hooks() {
  static const Hooks* const hooks = [] {
    const int error = errno;
    const long address = syscall(find_hooks_call);
    errno = error;
    return address == -1 ? nullptr : reinterpret_cast<const Hooks*>(address);
  }();
  return hooks;
}

// Another thread may run here, by the seed's choice.
inline void switch_point(const char* call) {
  if (const Hooks* hooks = runtime_hooks()) hooks->switch_point(call);
}

inline void describe_wait(const std::string& text) {
  if (const Hooks* hooks = runtime_hooks()) hooks->describe_wait(text.c_str());
}

// Spans one use of a socket to the supervisor.
class SupervisorCall {
 public:
  SupervisorCall() {
    if (const Hooks* hooks = runtime_hooks()) hooks->begin_call();
  }
  SupervisorCall(const SupervisorCall&) = delete;
  SupervisorCall& operator=(const SupervisorCall&) = delete;
  ~SupervisorCall() {
    if (const Hooks* hooks = runtime_hooks()) hooks->end_call(changes_something);
  }

  bool changes_something = true;  // Otherwise it counts as a poll that finds nothing.
};

}  // namespace verbcheck::exec
