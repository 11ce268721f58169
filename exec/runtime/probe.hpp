// Finds out, by single steps, what a thread does between two entries into the runtime.
//
// A thread that spins on plain memory never enters it. A timer interrupts such a thread, and it is stepped
// until its registers and operands repeat. It then hands over at the lowest address of its loop, so it does
// not matter when the timer fell.
#pragma once

#include <array>
#include <utility>

#include "instruction.hpp"

namespace verbcheck::exec::runtime {

struct Probe {
  enum class Phase : std::uint8_t {
    off,
    find_period,
    learn_operands,  // Of the cycle alone, without those of the way into it.
    measure_cycle,
    confirm_cycle,  // After each turn of other threads.
    reach_lowest,
    reach_next_atomic,
    // What the supervisor asks for. These go on through entries into the runtime.
    reach_atomic,
    check_idleness,
  };

  // What one instruction has been seen to do.
  struct InstructionLog {
    std::uint64_t instruction;
    std::uint64_t address;
    std::uint64_t value;  // Of its operand, or the flags that it tests.
    std::uint16_t visits;
    bool value_changes;
    bool follows_shared_load;  // It is the first test of flags after one.
  };

  // A step after an instruction that stores nothing.
  struct Read {
    std::uint64_t next_instruction;
    std::uint64_t registers;
    std::uint64_t operand_address;
    std::uint64_t operand;
    std::uint64_t float_state;
    std::array<greg_t, REG_EFL + 1> general_registers;
  };

  void note_if_lowest(std::uint64_t address, std::uint64_t state) {
    if (std::pair(address, state) >= std::pair(lowest_address, lowest_state)) return;
    lowest_address = address;
    lowest_state = state;
  }
  bool is_active() const { return phase != Phase::off; }
  bool is_checking_idleness() const { return phase == Phase::check_idleness; }
  bool is_looking_at_locks() const { return is_active() && !is_by_timer && phase < Phase::reach_atomic; }

  Phase phase;
  bool is_by_timer;  // It began at a moment that the seed does not fix, and so must leave no mark.
  bool is_parked;
  std::uint32_t steps;  // In this phase.
  std::uint32_t failures;
  Instruction last;

  // What the operands last held, hashed by their addresses. A loop may keep its index in memory.
  std::array<std::uint64_t, 1024> operands;
  std::uint64_t operand_sum;

  // The cycle.
  std::uint64_t mark;
  std::uint32_t marked_at;
  std::uint32_t period;
  std::uint64_t sum;
  std::uint64_t cycle_sum;
  std::uint64_t lowest_address;
  std::uint64_t lowest_state;
  std::uint64_t steps_in_long_cycles;
  bool has_atomics;
  std::uint32_t atomics_to_pass;
  // Searches for an atomic instruction that have met none, and those to leave out for that reason.
  std::uint32_t vain_searches;
  std::uint32_t searches_to_skip;

  // The latest steps that have stored nothing. In a read loop, those of its cycle.
  std::array<Read, 32> reads;
  std::uint32_t read_count;
  bool is_read_loop;

  // A loop whose state does not repeat.
  bool is_irregular;
  bool has_counted_passes;
  bool has_shared_load;
  std::uint64_t float_state;
  std::array<InstructionLog, 256> logs;

  // The code that the first passes of an idle loop run, and the later ones.
  std::uint32_t passes;
  std::uint32_t bare_passes;  // Those that only yield or read a clock.
  std::array<std::array<std::uint64_t, 512>, 2> code_seen;

  // The thread's own timer, which is much quicker than the supervisor's.
  int timer;
  bool has_timer;
  bool is_timer_armed;
  bool has_just_sampled;
  std::uint64_t last_spin;  // Where the thread has last been found to spin, or 0.
  long timer_period_ns;     // 0 if it is not worth setting.
  std::uint32_t entries_when_armed;
  std::array<greg_t, REG_RIP> sample;  // The registers when it last fell.
};

// Every way into the runtime begins with this.
void enter_from_program();
void cancel_probe();
// Before the thread hands over, and before its program goes on.
void end_watched_turn();
void resume_probing(ucontext_t& context);
// For a poll or nap that has found nothing while a probe is active. Returns whether to hand over.
bool after_probed_pass();
void look_at_locks();

void on_probe_signal(ucontext_t& context, bool is_own_timer);
void on_single_step(ucontext_t& context);

// ---- probe_timer.cpp
// The thread may soon spin, so its timer is used for a while: with a short period if it has spun before.
void expect_spins();
void note_spin(const ucontext_t& context);
void arm_probe_timer();
// For when the timer expires. Returns whether the thread is worth stepping, and otherwise sets it again.
bool looks_like_spin(const ucontext_t& context);
void forget_probe_timer();
void delete_probe_timer();

// ---- turns.cpp. For the stack of a thread that does not hand over.
void show_registers(const ucontext_t& context);

}  // namespace verbcheck::exec::runtime
