#include "verbcheck/cli/interrupt.hpp"

#include <csignal>
#include <cstdint>
#include <ctime>

namespace verbcheck::cli {
namespace {

std::atomic<bool> interrupted = false;
std::atomic<std::int64_t> first_signal_ms = 0;

// One Ctrl-C can arrive twice: from the terminal, and from a parent that passes it on.
void on_signal(int signal) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  if (!interrupted.exchange(true)) {
    first_signal_ms = now_ms;
  } else if (now_ms - first_signal_ms > 1000) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

const std::atomic<bool>& interrupt_flag() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  return interrupted;
}

}  // namespace verbcheck::cli
