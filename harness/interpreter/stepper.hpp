#pragma once

#include "verbcheck/harness/interpreter/frame.hpp"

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
      : directory_(directory), role_(role), state_(state), coverage_(coverage), ended_(ended) {}

  void start();
  void resume(const Reply& reply);

 private:
  std::uint32_t take(const Instruction& instruction, const Reply& reply);
  void take_completion(const Instruction& instruction, const Reply& reply);
  void take_async_event(const Instruction& instruction, const Reply& reply);
  bool take_progress(const Instruction& instruction, const Reply& reply);
  void take_record(const Instruction& instruction, bool found, const std::int64_t* fields);

  template <bool marks>
  void run_from(std::uint32_t position);
  void run_marking(std::uint32_t position);
  bool compute(const Instruction& instruction, std::uint32_t position);
  bool takes_jump(const Instruction& instruction);
  bool push(const Instruction& instruction, std::uint32_t position);
  void stop_at(std::uint32_t position);

  Inputs inputs(const Instruction& instruction) const { return {role_, instruction, state_}; }
  void output(const Instruction& instruction, std::size_t index, std::int64_t value);
  std::int64_t& progress(const Instruction& instruction, access::Input input);

  const Directory& directory_;
  const Role& role_;
  ThreadState& state_;
  Coverage* coverage_;
  const EndedThreads* ended_;
};

}  // namespace verbcheck::harness
