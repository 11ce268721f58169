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

  const Operation& at(const ThreadState& state) {
    Slot& slot = slots_[state.position % slots_.size()];
    if (slot.position != state.position) {
      slot.position = state.position;
      slot.is_fixed = is_fixed(role_.code[state.position]);
    } else if (slot.is_fixed) {
      return slot.operation;
    }
    Decoder(image_, role_, state).decode(slot.operation);
    return slot.operation;
  }

 private:
  struct Slot {
    std::uint32_t position = ThreadState::end_position;
    bool is_fixed = false;
    Operation operation;
  };

  bool is_fixed(const Instruction& instruction) const {
    if (instruction.op == Op::chain || instruction.given.has(Given::gather)) return false;
    return std::ranges::none_of(role_.routine->inputs(instruction), &Operand::is_register);
  }

  const Image& image_;
  const Role& role_;
  std::array<Slot, 128> slots_;
};

}  // namespace

ThreadState drive(const Image& image, const Role& role, Transport& transport) {
  ThreadState state;
  Stepper stepper(image.directory, role, state, nullptr);
  RecentOperations operations(image, role);
  for (stepper.start(); !state.ended();) {
    stepper.resume(transport.complete(operations.at(state), role.code[state.position].site));
  }
  return state;
}

}  // namespace verbcheck::harness
