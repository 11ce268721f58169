// The instructions of the register code, and what the interpreter's parts must know of each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace verbcheck::harness {

// The comments have the form "inputs -> outputs; Instruction::mode; Instruction::extra". An address is two
// inputs: its value, and the start of the buffer that it is known to be meant for, or 0. `done` is a register
// in which an access keeps its progress. The order of the instructions means nothing.
enum class Op : std::uint8_t {
  skip,
  reach,         // Stands for a step that may have no other instruction, so that its site is covered.
  move,          // value, perhaps the condition that selected it -> value
  unset,         // -> any number of registers, which get `not_evaluated`
  binary,        // left, right -> value; Operator
  query,         // three values -> value; Query; FamilyId
  peek,          // thread -> value; ; index into that thread's exports
  jump_unless,   // condition; perhaps `selecting`; target
  loop,          // The same, backwards.
  repeat,        // passes, count -> passes; ; target, until the passes come to the count
  check,         // condition, the values of the note; ; note
  require,       // value, least, most; ; note
  check_field,   // status; ; note
  push_segment,  // As `post`, up to its key.
  push_request,  // As `send`.
  end,

  send,               // `post` -> ok; Opcode; its first push
  receive,            // `post`, up to its key -> ok; whether to an SRQ; its first push
  chain,              // qp, from -> accepted; ; its first push
  poll,               // cq -> CompletionField; whether it waits
  arm,                // cq, solicited only
  take_event,         // cq -> cq; whether it waits
  take_async,         // -> AsyncField; whether it waits
  arm_srq,            // srq, limit
  load,               // address, size, done, value so far -> value; MemoryOrder
  compare,            // address, size, done, byte -> equal
  store,              // address, size, done, pattern; MemoryOrder
  copy,               // address, size, done, source address
  cpu_atomic,         // address, operand, expected -> old; MemoryOrder; CpuAtomicKind
  fence,              // ; MemoryOrder
  flush_gpu,          //
  signal,             // signal
  wait_signal,        // signal
  enter_barrier,      // ; ; BarrierId
  leave_barrier,      // ; ; BarrierId
  choose,             // count -> value
  compute,            // time
  read_clock,         // -> time
  begin_measure,      // ; ; MeasureId
  end_measure,        // warmup, per, bytes, messages; ; MeasureId
  register_range,     // address, size, rights, relaxed, pd, publish -> key, ok
  deregister_buffer,  // address
  deregister_key,     // key
  remap,              // address
  create,             // queue; Type
  destroy_cq,         // cq
  connect,            // qp, peer
  change_qp,          // qp; QpChange
  allocate_window,    // type, pd -> window
  next_window_key,    // window -> key
  free_window,        // window
};

// The mode of a jump inside an expression, which need not be a branch on a CPU.
inline constexpr std::uint8_t selecting = 1;

// The inputs of a post.
namespace post {
enum Input : std::uint8_t {
  queue,
  id,
  local,
  local_base,
  size,
  local_key,
  flags,
  immediate,
  value,
  remote,
  remote_base,
  remote_key,
  operand,
  expected,
  destination,
  input_count,
};
inline constexpr std::size_t segment_input_count = local_key + 1;
}  // namespace post

// The first inputs of a CPU access.
namespace access {
enum Input : std::uint8_t { address, base, size, done, datum, source_base };
inline constexpr int atomic_operand = 2;
inline constexpr int atomic_expected = 3;
}  // namespace access

// The positions of some of an instruction's inputs.
class InputSet {
 public:
  constexpr InputSet(std::initializer_list<int> inputs = {}) {
    for (const int input : inputs) bits_ |= 1U << input;
  }
  // Every input from `first` on.
  static constexpr InputSet from(int first) {
    InputSet set;
    set.bits_ = ~0U << first;
    return set;
  }

  constexpr bool has(std::size_t input) const { return (bits_ >> (input < 31 ? input : 31) & 1) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

enum class OpClass : std::uint8_t {
  local,   // It runs by itself. A thread is poised at one only if it has failed, or to idle in a loop.
  post,    // It takes what has been pushed.
  access,  // Of memory, by the CPU.
  call,    // Any other operation.
};

struct OpInfo {
  OpClass of_class;
  // The inputs that it only stores, sends, shows or waits for, all 64 bits of them. A symbolic time in any
  // other input is looked at; see symbolic_time.hpp.
  InputSet passed_on;
  // For an access on Arm, the inputs behind each member of OperandDependencies. Those that are also in
  // `conditions` hold back only stores.
  InputSet source;
  InputSet target;
  InputSet data;
  InputSet conditions;
};

// The switch has no default, so that a new instruction does not compile until it is described here.
constexpr OpInfo info_of(Op op) {
  using namespace access;
  constexpr InputSet all = InputSet::from(0);
  constexpr InputSet sent{post::id, post::value, post::operand, post::expected};
  switch (op) {
    case Op::move:
    case Op::require: return {OpClass::local, all};
    case Op::check: return {OpClass::local, InputSet::from(1)};
    case Op::push_segment:
    case Op::push_request: return {OpClass::local, sent};
    case Op::skip:
    case Op::reach:
    case Op::unset:
    case Op::binary:
    case Op::query:
    case Op::peek:
    case Op::jump_unless:
    case Op::loop:
    case Op::repeat:
    case Op::check_field:
    case Op::end: return {OpClass::local};

    case Op::send:
    case Op::receive: return {OpClass::post, sent};
    case Op::chain: return {OpClass::post};

    case Op::load:
      return {.of_class = OpClass::access,
              .passed_on = {datum},
              .source = {address, base, size},
              .conditions = {size}};
    case Op::compare:
      return {.of_class = OpClass::access, .source = {address, base, size}, .conditions = {size}};
    case Op::store:
      return {.of_class = OpClass::access,
              .passed_on = {datum},
              .target = {address, base, size},
              .data = {datum}};
    case Op::copy:
      return {.of_class = OpClass::access, .source = {datum, source_base}, .target = {address, base, size}};
    case Op::cpu_atomic:
      return {.of_class = OpClass::access,
              .passed_on = {atomic_operand, atomic_expected},
              .source = {address, base},
              .target = {address, base},
              .data = {atomic_operand, atomic_expected},
              .conditions = {atomic_expected}};

    case Op::compute:
    case Op::end_measure: return {OpClass::call, all};
    case Op::poll:
    case Op::arm:
    case Op::take_event:
    case Op::take_async:
    case Op::arm_srq:
    case Op::fence:
    case Op::flush_gpu:
    case Op::signal:
    case Op::wait_signal:
    case Op::enter_barrier:
    case Op::leave_barrier:
    case Op::choose:
    case Op::read_clock:
    case Op::begin_measure:
    case Op::register_range:
    case Op::deregister_buffer:
    case Op::deregister_key:
    case Op::remap:
    case Op::create:
    case Op::destroy_cq:
    case Op::connect:
    case Op::change_qp:
    case Op::allocate_window:
    case Op::next_window_key:
    case Op::free_window: return {OpClass::call};
  }
  return {OpClass::call};
}

// The interpreter asks for a class at every operation, so they are kept in a table.
inline constexpr auto op_classes = [] {
  std::array<OpClass, UINT8_MAX + 1> classes{};
  for (std::size_t i = 0; i < classes.size(); ++i) classes[i] = info_of(static_cast<Op>(i)).of_class;
  return classes;
}();

constexpr OpClass class_of(Op op) { return op_classes[static_cast<std::size_t>(op)]; }
constexpr bool is_jump(Op op) { return op == Op::jump_unless || op == Op::loop || op == Op::repeat; }
// It goes on to the next instruction if its first input is not 0.
constexpr bool is_condition(Op op) { return op == Op::jump_unless || op == Op::loop || op == Op::check; }
constexpr bool takes_pushes(Op op) { return op == Op::push_request || class_of(op) == OpClass::post; }

}  // namespace verbcheck::harness
