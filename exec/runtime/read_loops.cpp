// Most spins store nothing. Such a loop is known as soon as its registers repeat, and it stays a spin while
// the words that it reads keep their values. That saves most of the single steps.
#include <sys/uio.h>

#include <algorithm>
#include <span>

#include "steps.hpp"

namespace verbcheck::exec::runtime {
namespace {

void drop_oldest(std::size_t count) {
  Probe& self = probe();
  self.read_count -= count;
  for (std::size_t i = 0; i < self.read_count; ++i) self.reads[i] = self.reads[i + count];
}

}  // namespace

std::uint64_t state_in_read_loop(const Step& step) { return mix(step.registers, step.operand); }

bool closes_read_loop(const ucontext_t& context, const Step& step) {
  Probe& self = probe();
  auto& reads = self.reads;
  if (!step.has_only_read) self.read_count = 0;
  if (self.read_count == reads.size()) drop_oldest(1);
  const std::span earlier(reads.data(), self.read_count);
  Probe::Read& latest = reads[self.read_count++];
  latest = {next_instruction(context), step.registers, step.operand_address, step.operand, step.float_state};
  memcpy(latest.general_registers.data(), context.uc_mcontext.gregs, sizeof latest.general_registers);
  const auto same = std::ranges::find(earlier, step.registers, &Probe::Read::registers);
  if (same == earlier.end()) return false;

  drop_oldest(same - earlier.begin() + 1);
  self.period = self.read_count;
  self.cycle_sum = 0;
  self.lowest_address = self.lowest_state = ~std::uint64_t{0};
  for (const Probe::Read& read : std::span(reads.data(), self.period)) {
    const std::uint64_t state = state_in_read_loop({.registers = read.registers, .operand = read.operand});
    self.cycle_sum += state;
    self.note_if_lowest(read.next_instruction, state);
  }
  return self.is_read_loop = true;
}

bool move_to_lowest(ucontext_t& context, const Step& step) {
  Probe& self = probe();
  for (const Probe::Read& read : std::span(self.reads.data(), self.period)) {
    const std::uint64_t state = state_in_read_loop({.registers = read.registers, .operand = read.operand});
    if (state != self.lowest_state || read.float_state != step.float_state) continue;
    memcpy(context.uc_mcontext.gregs, read.general_registers.data(), sizeof read.general_registers);
    self.last = instruction_at(context);
    return true;
  }
  return false;
}

void show_spin_words() {
  const Probe& self = probe();
  SpinWords& shown = this_slot().spin_words;
  shown.count = 0;
  for (const Probe::Read& read : std::span(self.reads.data(), self.is_read_loop ? self.period : 0)) {
    if (read.operand_address == 0) continue;
    if (shown.count == shown.words.size()) return void(shown.count = 0);
    shown.words[shown.count++] = {read.operand_address, operand_size_at(read.operand_address), read.operand};
  }
}

// Through the kernel, since another thread may have unmapped a word.
std::optional<bool> has_read_loop_changed() {
  const Probe& self = probe();
  if (!self.is_read_loop) return std::nullopt;
  for (const Probe::Read& read : std::span(self.reads.data(), self.period)) {
    if (read.operand_address == 0) continue;
    std::uint64_t value = 0;
    const iovec to{&value, operand_size_at(read.operand_address)};
    const iovec from{reinterpret_cast<void*>(read.operand_address), to.iov_len};
    if (kernel(SYS_process_vm_readv, this_slot().real_id, &to, 1, &from, 1, 0) < 0) return std::nullopt;
    if (value != read.operand) return true;
  }
  return false;
}

}  // namespace verbcheck::exec::runtime
