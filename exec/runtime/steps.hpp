// What the parts of a probe share: one single step, and what the instructions of a loop are seen to do.
#pragma once

#include "turns.hpp"

namespace verbcheck::exec::runtime {

using Phase = Probe::Phase;

inline Probe& probe() { return this_thread().probe; }
inline std::uint64_t next_instruction(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RIP];
}

struct Step {
  std::uint64_t state;      // A hash of the registers, and of all operands that have been seen.
  std::uint64_t registers;  // A hash of them alone.
  std::uint64_t float_state;
  std::uint64_t operand_address;  // Of the instruction before, or 0.
  std::uint64_t operand;
  bool has_only_read;  // The instruction before.
};

// ---- steps.cpp
void begin(Phase phase);
Step observe(const ucontext_t& context);
void log_instruction(const ucontext_t& context, const Step& step);
bool is_off_stack(const ucontext_t& context, std::uint64_t address);
// How many bytes of an operand at that address a Step holds.
std::size_t operand_size_at(std::uint64_t address);

// ---- spins.cpp
void begin_search(bool is_by_timer);
void step_in_cycle(ucontext_t& context);
void leave_cycle();

// ---- read_loops.cpp
// Returns true if the step has closed a cycle that stores nothing, and then describes the cycle in the probe.
bool closes_read_loop(const ucontext_t& context, const Step& step);
std::uint64_t state_in_read_loop(const Step& step);
// The loop stores nothing, so the registers that it had at its lowest address take it there without a step.
// Returns false if its vector registers differ there.
bool move_to_lowest(ucontext_t& context, const Step& step);
// To the supervisor, which can then look at them without a turn of this thread.
void show_spin_words();
// Whether a word that the loop reads has another value by now. Nothing if only steps can tell.
std::optional<bool> has_read_loop_changed();

// ---- idle_loops.cpp
// Begins what the supervisor has asked for in the thread's Grant, if anything.
void begin_granted_probe();
void reach_atomic(const ucontext_t& context);
void note_code(const ucontext_t& context);

}  // namespace verbcheck::exec::runtime
