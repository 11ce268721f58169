// How a job waits for the others, on a word of their shared memory.
#pragma once

#include <csignal>

#include "exec/supervisor/process_tree.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::cli {

using SharedCount = std::atomic<std::uint32_t>;

// Returns once `is_over(count)`, which it asks at every wake-up and every `tick`. Throws exec::Abandoned if
// the job is told to stop meanwhile.
template <class IsOver>
void await_count(const SharedCount& count, IsOver is_over,
                 std::chrono::milliseconds tick = std::chrono::milliseconds(10)) {
  for (std::uint32_t seen = count; !is_over(seen); seen = count) {
    exec::await_change(count, seen, tick);
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, exec::abandon_signal) == 1) throw exec::Abandoned();
  }
}

// A run's turn has come when all seeds before its own have been counted.
struct Turn {
  const SharedCount& counted;
  std::uint32_t number;  // Wraps.

  void await() const {
    await_count(counted, [this](std::uint32_t seeds) { return seeds == number; });
  }
};

}  // namespace verbcheck::cli
