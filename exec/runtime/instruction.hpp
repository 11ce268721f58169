// As much of an x86-64 instruction as is needed to tell a spin from a computation.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace verbcheck::exec::runtime {

struct Instruction {
  enum class Operand : std::uint8_t {
    none,  // Or one that is not sure to be readable afterwards.
    absolute,
    relative,  // To the next instruction.
  };

  Operand operand;
  std::uint64_t address;
  bool is_atomic;
  bool only_reads;  // It is known to store nothing, and to read at most the 8 bytes of its operand.
  bool is_thread_local;
  bool tests_flags;  // A conditional jump, move or set.
};

// The one that the thread is about to execute. Its bytes must be readable.
Instruction instruction_at(const ucontext_t& context);

}  // namespace verbcheck::exec::runtime
