#include "cli/interrupt.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

#include "cli/program.hpp"
#include "exec/supervisor/process_tree.hpp"
#include "files/output.hpp"
#include "files/quantity.hpp"
#include "files/streams.hpp"

namespace verbcheck::cli {
namespace {

// The rest of the second is for the report, and for the kernel to free the memory.
constexpr std::chrono::milliseconds time_to_stop_in_order{400};
// One Ctrl-C can arrive twice: from the terminal, and from a parent that passes it on.
constexpr std::chrono::seconds echo_time{1};

std::atomic<bool> is_stopping = false;
std::atomic<int> first_signal = 0;
std::atomic<double> limit_ns = 0;

struct PendingReport {
  std::recursive_mutex mutex;  // The report itself prints, and so calls on_stop.
  std::condition_variable_any changed;
  std::function<int()> give;
};

// Never freed, since the threads outlive main. A forked child starts with its own.
PendingReport* pending_report = new PendingReport;

sigset_t stopping_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGALRM}) sigaddset(&signals, signal);
  return signals;
}

int next_signal() {
  const sigset_t signals = stopping_signals();
  int signal = 0;
  sigwait(&signals, &signal);
  return signal;
}

void report_when_late(PendingReport* pending) {
  std::this_thread::sleep_for(time_to_stop_in_order);
  std::unique_lock lock(pending->mutex);
  pending->changed.wait(lock, [&] { return pending->give != nullptr; });
  files::exit_between_outputs(status_or_complaint(std::exchange(pending->give, nullptr)));
}

void await_signals(PendingReport* pending) {
  first_signal = next_signal();
  is_stopping = true;
  const auto stopped_at = std::chrono::steady_clock::now();
  std::thread(report_when_late, pending).detach();

  int signal = next_signal();
  while (signal == SIGALRM || std::chrono::steady_clock::now() - stopped_at < echo_time)
    signal = next_signal();
  std::signal(signal, SIG_DFL);
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
}

}  // namespace

// A thread waits for the signals, since SimGrid swaps the handler of SIGINT whenever an engine starts.
void watch_for_stop() {
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // A shell starts a background job with SIGINT ignored, and an ignored signal need not stay pending.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) {});
  static pid_t first_process = ::getpid();
  if (::getpid() != first_process) pending_report = new PendingReport;
  std::thread(await_signals, pending_report).detach();
}

// Only those that the supervisor will take. A signal that is ignored stays so, for the user's programs too.
void postpone_stop() {
  const sigset_t stopping = stopping_signals();
  sigset_t signals = exec::signals_to_supervisor();
  sigandset(&signals, &signals, &stopping);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

bool is_stop_pending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

void stop_after(std::optional<Nanoseconds> limit) {
  if (!limit) return;
  limit_ns = limit->count();
  const auto microseconds = std::max<std::int64_t>(static_cast<std::int64_t>(limit->count() / 1000), 1);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

void limit_waits_for_streams(std::optional<Nanoseconds> limit) {
  const auto is_too_long = [limit](Nanoseconds waited) { return limit && waited >= *limit; };
  files::limit_waits(
      [is_too_long](Nanoseconds waited) {
        return (limit_ns == 0 && is_too_long(waited)) || is_stop_pending();
      },
      [is_too_long](Nanoseconds waited) { return is_stopping || is_too_long(waited) || is_stop_pending(); });
}

void note_stop() { is_stopping = true; }

const std::atomic<bool>& interrupt_flag() { return is_stopping; }

std::string stop_reason() {
  if (first_signal != SIGALRM) return "interrupted";
  return "the time limit of " + files::format_time(Nanoseconds(limit_ns)) + " was reached";
}

int stop_signal() { return first_signal; }

void on_stop(std::function<int()> report) {
  const std::lock_guard lock(pending_report->mutex);
  pending_report->give = std::move(report);
  pending_report->changed.notify_one();
}

}  // namespace verbcheck::cli
