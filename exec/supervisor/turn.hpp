// Gives a thread its turn and waits for the end of it, in real time.
#pragma once

#include "exec/supervisor/threads.hpp"

namespace verbcheck::exec {

// What the supervisor attends to while it waits.
struct TurnWatch {
  std::function<bool()> must_stop;
  // Whether anything could happen if this thread were not waited for.
  std::function<bool()> holds_others_up;
  bool is_impatient = false;  // The run has escaped control before, so there is little to lose.
};

struct TurnEnd {
  enum class Kind : std::uint8_t {
    handed_over,
    died,
    escaped,  // It runs on, or is blocked in the kernel.
    stopped,  // By TurnWatch::must_stop.
  };

  Kind kind = Kind::handed_over;
  Escape escape{};
};

void begin_turn(const Thread& thread);
TurnEnd await_turn_end(const Thread& thread, const TurnWatch& watch);
// Waits until a thread that is exiting has gone. Returns false if the watch has said to stop.
bool await_thread_exit(const Thread& thread, const TurnWatch& watch);
// For a thread that has stopped in a spin. False too if only the thread itself can tell.
bool has_same_spin_words(const Thread& thread);
// Signals a running thread, which soon writes its registers into its slot and checks whether it spins.
void probe(const Thread& thread);

}  // namespace verbcheck::exec
