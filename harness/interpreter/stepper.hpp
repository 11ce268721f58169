#pragma once

#include "harness/interpreter/tracker.hpp"

namespace verbcheck::harness {

// The threads that the conditions at the end look into.
struct EndedThreads {
  std::span<const Role> roles;
  std::span<const ThreadState> states;
};

// Moves one thread on from an operation to the next.
class Stepper {
 public:
  Stepper(const Directory& directory, const Role& role, ThreadState& state, Coverage* coverage,
          const EndedThreads* ended = nullptr)
      : directory_(directory),
        role_(role),
        state_(state),
        coverage_(coverage),
        ended_(ended),
        banks_(role, state) {}

  void start();
  void resume(const Reply& reply);
  void resume(const Reply& reply, Tracker& tracker);
  // Dead registers keep their values, so nothing may compare the state. It marks nothing, and the reply must
  // not be blocked.
  void resume_without_clearing(const Reply& reply);

 private:
  enum class Next : std::uint8_t { run_it, go_on, stop };

  std::uint32_t take(const Instruction& instruction, const Reply& reply);
  std::uint32_t take_other(const Instruction& instruction, const Reply& reply);
  void take_completion(const Instruction& instruction, const Reply& reply);
  void take_async_event(const Instruction& instruction, const Reply& reply);
  bool take_progress(const Instruction& instruction, const Reply& reply);

  template <bool marks>
  const Instruction& run_from(std::uint32_t position);
  void run_marking(std::uint32_t position);
  Next run_on_time(const Instruction& instruction);
  bool compute(const Instruction& instruction);
  bool push(const Instruction& instruction);
  void resize(std::size_t value_count);
  void move_to(const Instruction& instruction);
  void stop_at(const Instruction& instruction);

  Inputs inputs(const Instruction& instruction) const {
    return {banks_, role_.operands + instruction.operands};
  }
  void output(const Instruction& instruction, std::size_t index, std::int64_t value);
  std::int64_t& progress(const Instruction& instruction, access::Input input);

  const Directory& directory_;
  const Role& role_;
  ThreadState& state_;
  Coverage* coverage_;
  const EndedThreads* ended_;
  Tracker* tracker_ = nullptr;
  std::optional<std::uint64_t> answer_;  // To the comparison of times at which the thread was poised.
  Banks banks_;
};

}  // namespace verbcheck::harness
