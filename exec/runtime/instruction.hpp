// As much of an x86-64 instruction as is needed to tell a spin from a computation, and to move a simple one.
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

struct MovableInstruction {
  std::size_t size;         // At most 12. It is 0 unless the instruction is known to work at another address.
  std::size_t distance_at;  // Where it has 4 bytes that are relative to its own address, or 0.
};

MovableInstruction movable_instruction(const std::uint8_t* start);

}  // namespace verbcheck::exec::runtime
