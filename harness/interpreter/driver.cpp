#include "harness/interpreter/driver.hpp"

#include "harness/interpreter/decoder.hpp"
#include "harness/interpreter/stepper.hpp"

namespace verbcheck::harness {
namespace {

// The operations that a thread has lately made, by position. One that depends on no variable is decoded once.
// The others reuse the memory of their lists.
class RecentOperations {
 public:
  RecentOperations(const Image& image, const Role& role) : image_(image), role_(role) {}

  Reply complete(const ThreadState& state, Transport& transport) {
    Slot& slot = slots_[state.position % slots_.size()];
    const bool is_unchanged = slot.fixed_at == state.position;
    if (!is_unchanged) decode(state, slot);
    return transport.complete(slot.operation, slot.site, is_unchanged);
  }

 private:
  struct Slot {
    std::uint32_t position = ThreadState::end_position;
    std::uint32_t fixed_at = ThreadState::end_position;  // The position, if its operation is fixed.
    Site site = Site::none;
    Operation operation;
  };

  [[gnu::noinline]] void decode(const ThreadState& state, Slot& slot) const {
    if (slot.position != state.position) {
      const Instruction& instruction = role_.code[state.position];
      slot.position = state.position;
      slot.fixed_at = is_fixed(instruction) ? state.position : ThreadState::end_position;
      slot.site = instruction.site;
    }
    Decoder(image_, role_, state).decode(slot.operation);
  }

  bool is_fixed(const Instruction& instruction) const {
    if (instruction.op == Op::chain || instruction.given.has(Given::gather)) return false;
    return std::ranges::none_of(role_.routine->inputs(instruction), &Operand::is_register);
  }

  const Image& image_;
  const Role& role_;
  std::array<Slot, 128> slots_;
};

}  // namespace

[[gnu::flatten]] ThreadState drive(const Image& image, const Role& role, Transport& transport) {
  ThreadState state;
  Stepper stepper(image.directory, role, state, nullptr);
  RecentOperations operations(image, role);
  for (stepper.start(); !state.ended();)
    stepper.resume_without_clearing(operations.complete(state, transport));
  return state;
}

}  // namespace verbcheck::harness
