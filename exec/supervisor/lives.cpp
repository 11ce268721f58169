// Births, signals and deaths. The kernel takes its time over a death, so the supervisor waits for each.
#include <fmt/core.h>

#include <cstring>

#include "exec/supervisor/supervisor.hpp"

namespace verbcheck::exec {
namespace {

// The kernel needs at least this long to take a process down, so what it has just posted still leaves.
constexpr Time teardown_ns = 50'000;

bool is_crash(int signal) {
  return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
         signal == SIGTRAP || signal == SIGSYS;
}

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

bool is_target(const Process& process, const Process& sender, int target) {
  if (target > 0) return process.real_id == target;
  return target != -1 && getpgid(process.real_id) == (target == 0 ? getpgid(sender.real_id) : -target);
}

}  // namespace

void Supervisor::add_child(Thread& parent, Time time) {
  Thread& child = threads_.add(parent.slot.subject, &parent);
  switches_.begin(child);
  child.idle_since = child.busy_until = time;
  schedule(parent, time, true);
  schedule(child, time, true);
}

void Supervisor::deliver_signal(const Thread& sender, Time time) {
  const int signal = sender.slot.number;
  const int target = sender.slot.subject;
  for (Process& process : threads_.processes()) {
    if (!is_target(process, sender.process, target)) continue;
    // A process that has stopped itself can report that only once it has been continued.
    if (signal == SIGSTOP || signal == SIGCONT)
      process.is_stopped = signal == SIGSTOP && &process != &sender.process;
    while (signal == SIGKILL && !has_ended(process, std::chrono::milliseconds(5)) && !must_stop()) {
    }
  }
  const bool reaches_parents = signal == SIGSTOP || signal == SIGCONT;
  wake(time, [&](const Thread& thread) {
    return !thread.unanswered &&
           (target == -1 || reaches_parents || is_target(thread.process, sender.process, target));
  });
  if (target == getpid()) processes_->handle_signals();
  remove_ended_processes();
}

// Its other threads never run again.
void Supervisor::begin_exit(Thread& thread, Time time) {
  const Process& process = thread.process;
  const int number = thread.slot.number;
  const bool has_died = thread.slot.stop == Stop::death;
  const bool has_crashed = has_died && is_crash(number);
  digest_.add(number);
  if (has_crashed || (number != 0 && process.uses_library)) {
    const std::string what = has_crashed ? "crashed with " + signal_name(number)
                             : has_died  ? "was ended by " + signal_name(number)
                                         : fmt::format("exited with status {}", number);
    const Caller caller = caller_of(thread);
    failed_processes_.push_back({has_died ? status_of_signal(number) : number,
                                 has_crashed,
                                 {fmt::format("{} (process {}) {}", process.program, process.shown_id, what),
                                  {{what, caller, true}}}});
    if (conditions_.at_failure && failed_processes_.back().status == conditions_.failing_status)
      pause_at(&thread);
  }
  threads_.remove_others(thread);
  schedule(thread, time + (process.uses_library ? teardown_ns : 0), true);
}

void Supervisor::finish_exit(Thread& thread) {
  device_.flush();
  const bool is_last = thread.slot.stop != Stop::thread_exit || threads_.count_in(thread.process) == 1;
  begin_turn(thread);
  if (is_last) {
    while (!has_ended(thread.process, std::chrono::milliseconds(5))) {
      if (must_stop()) return;
    }
    return remove_process(thread.process);
  }
  if (!await_thread_exit(thread, watch_)) return;
  latest_ = nullptr;
  threads_.remove(thread);
  note_progress(now());
  // The kernel marks the robust mutexes that it held.
  wake(now(),
       [](const Thread& other) { return other.slot.stop == Stop::futex && other.slot.futex_is_shared; });
}

// Its files close, its parent gets SIGCHLD, and its locks are free, so any wait may be over.
void Supervisor::remove_process(const Process& process) {
  latest_ = nullptr;
  server_.drop_process(process.real_id);
  threads_.remove(process);
  server_.collect();
  processes_->handle_signals();
  note_progress(now());
  wake(now(), [](const Thread& thread) { return !thread.unanswered; });
}

void Supervisor::remove_ended_processes() {
  std::list<Process>& all = threads_.processes();
  for (auto next = all.begin(); next != all.end();) {
    const Process& process = *next++;
    if (has_ended(process)) remove_process(process);
  }
}

void Supervisor::kill_victims() {
  for (const NodeId context : device_.take_victims()) {
    const pid_t victim = server_.process_of(context);
    if (victim == 0) continue;
    kill(victim, SIGKILL);
    const Process* process = threads_.find(victim);
    if (process == nullptr) continue;
    while (!has_ended(*process, std::chrono::milliseconds(5)) && !must_stop()) {
    }
    remove_process(*process);
  }
}

}  // namespace verbcheck::exec
