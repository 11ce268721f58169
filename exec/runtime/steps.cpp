#include "steps.hpp"

#include <algorithm>
#include <utility>

namespace verbcheck::exec::runtime {
namespace {

using Operand = Instruction::Operand;

constexpr greg_t status_flags = 0x8d5;

}  // namespace

void begin(Phase phase) {
  probe().phase = phase;
  probe().steps = 0;
  probe().sum = 0;
}

std::size_t operand_size_at(std::uint64_t address) {
  return std::min(sizeof(Step::operand), page_size - address % page_size);
}

// The operand is read afterwards, when the instruction has shown that it can be.
Step observe(const ucontext_t& context) {
  Probe& self = probe();
  const greg_t* registers = context.uc_mcontext.gregs;
  Step step{.has_only_read = self.last.only_reads};
  if (self.last.operand != Operand::none) {
    step.operand_address =
        self.last.address + (self.last.operand == Operand::relative ? next_instruction(context) : 0);
    memcpy(&step.operand, reinterpret_cast<const void*>(step.operand_address),
           operand_size_at(step.operand_address));
    const std::uint64_t held = mix(step.operand_address, mix(step.operand, 0));
    self.operand_sum +=
        held - std::exchange(self.operands[mix(step.operand_address, 0) % self.operands.size()], held);
  }
  const _libc_fpstate& floats = *context.uc_mcontext.fpregs;
  const auto* words = reinterpret_cast<const std::uint64_t*>(floats._st);
  for (std::size_t i = 0; i < (sizeof floats._st + sizeof floats._xmm) / sizeof *words; ++i)
    step.float_state = mix(step.float_state, words[i]);
  step.registers = mix(step.float_state, registers[REG_EFL] & status_flags);
  for (int i = REG_R8; i <= REG_RIP; ++i) step.registers = mix(step.registers, registers[i]);
  step.state = mix(step.registers, self.operand_sum);
  self.last = instruction_at(context);
  return step;
}

bool is_off_stack(const ucontext_t& context, std::uint64_t address) {
  return address + page_size - context.uc_mcontext.gregs[REG_RSP] > 2 * page_size;
}

void log_instruction(const ucontext_t& context, const Step& step) {
  Probe& self = probe();
  if (std::exchange(self.float_state, step.float_state) != step.float_state && self.steps > 1)
    self.is_irregular = true;
  const auto note = [&](std::uint64_t instruction, std::uint64_t address, std::uint64_t value) {
    std::size_t at = mix(instruction, 0) % self.logs.size();
    for (std::size_t tries = 0; self.logs[at].visits != 0 && self.logs[at].instruction != instruction;
         ++tries) {
      if (tries == self.logs.size()) return void(self.is_irregular = true);
      at = (at + 1) % self.logs.size();
    }
    Probe::InstructionLog& log = self.logs[at];
    if (log.visits++ == 0) log = {instruction, address, value, 1};
    self.is_irregular |= log.address != address;
    log.value_changes |= log.value != value;
    if (address == 0) log.follows_shared_load |= std::exchange(self.has_shared_load, false);
  };
  if (step.operand_address != 0) note(next_instruction(context), step.operand_address, step.operand);
  if (self.last.tests_flags)
    note(~next_instruction(context), 0, context.uc_mcontext.gregs[REG_EFL] & status_flags);
}

}  // namespace verbcheck::exec::runtime
