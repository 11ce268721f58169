#include "verbcheck/harness/interpreter/stepper.hpp"

#include "verbcheck/harness/interpreter/arithmetic.hpp"

namespace verbcheck::harness {
namespace {

constexpr int loops_before_idling = 1000;

}  // namespace

void Stepper::start() {
  state_.values.clear();
  state_.values.resize(routine_.register_count);
  frame_ = Frame(role_, state_);
  run_from(0);
}

void Stepper::resume(const Reply& reply) {
  if (state_.ended() || reply.blocked) return;
  run_from(take(routine_.code[state_.position], reply));
}

inline void Stepper::output(const Instruction& instruction, std::size_t index, std::int64_t value) {
  if (index >= instruction.output_count) return;
  const Operand operand = routine_.outputs(instruction)[index];
  if (operand.is_register()) state_.values[operand.index()] = value;
}

std::int64_t& Stepper::progress(const Instruction& instruction, access::Input input) {
  return state_.values[routine_.inputs(instruction)[input].index()];
}

// Returns the position to go on from.
inline std::uint32_t Stepper::take(const Instruction& instruction, const Reply& reply) {
  switch (instruction.op) {
    case Op::loop: return instruction.extra;
    case Op::poll: take_completion(instruction, reply); break;
    case Op::take_async: take_async_event(instruction, reply); break;
    case Op::read_clock:
      output(instruction, 0, apply(Operator::multiply, reply.value, picoseconds_per_ns));
      break;
    case Op::send:
    case Op::receive:
    case Op::chain:
      state_.values.resize(routine_.register_count);
      output(instruction, 0, reply.value);
      break;
    case Op::load:
    case Op::compare:
    case Op::store:
    case Op::copy:
      if (!take_progress(instruction, reply)) return state_.position;
      break;
    case Op::register_range:
      output(instruction, 0, reply.value);
      output(instruction, 1, reply.value != 0);
      break;
    default:
      if (instruction.op <= Op::fail) return state_.position;  // A failure is for good.
      output(instruction, 0, reply.value);
  }
  return state_.position + 1;
}

void Stepper::take_record(const Instruction& instruction, bool found, const std::int64_t* fields) {
  const std::size_t count = found ? instruction.output_count : 1;
  for (std::size_t i = 0; i < count; ++i) output(instruction, i, fields[i]);
}

void Stepper::take_completion(const Instruction& instruction, const Reply& reply) {
  if (instruction.output_count == 0) return;
  const bool found = instruction.mode != 0 || reply.value != 0;
  const Completion& entry = reply.completion;
  const bool ok = entry.status == Status::success;
  const bool is_datagram = entry.is_receive && index_of(entry.qp) < directory_.qps.size() &&
                           directory_.qps[index_of(entry.qp)].spec.service == Service::ud;
  const auto if_ok = [ok](auto value) { return ok ? static_cast<std::int64_t>(value) : 0; };
  const std::int64_t fields[] = {found,
                                 ok,
                                 static_cast<std::int64_t>(entry.status),
                                 static_cast<std::int64_t>(entry.id),
                                 handle_of(entry.qp),
                                 if_ok(entry.is_receive),
                                 if_ok(entry.has_immediate),
                                 if_ok(entry.has_immediate ? entry.immediate : 0),
                                 if_ok(entry.size),
                                 if_ok(entry.opcode),
                                 if_ok(is_datagram ? handle_of(entry.source) : 0)};
  take_record(instruction, found, fields);
}

void Stepper::take_async_event(const Instruction& instruction, const Reply& reply) {
  const bool found = instruction.mode != 0 || reply.value != 0;
  const bool of_srq = reply.event.kind == AsyncEventKind::srq_limit_reached;
  const std::int64_t subject = handle_of(reply.event.subject);
  const std::int64_t fields[] = {found, static_cast<std::int64_t>(reply.event.kind), of_srq ? 0 : subject,
                                 of_srq ? subject : 0};
  take_record(instruction, found, fields);
}

// Returns whether the access is over.
bool Stepper::take_progress(const Instruction& instruction, const Reply& reply) {
  if (instruction.op == Op::compare && reply.value == 0) {
    output(instruction, 0, 0);
    return true;
  }
  std::int64_t& done = progress(instruction, access::done);
  const auto left = static_cast<ByteCount>(frame_.input(instruction, access::size) - done);
  std::int64_t result = 1;
  if (instruction.op == Op::load) {
    result = progress(instruction, access::datum) |= apply(Operator::shift_left, reply.value, 8 * done);
  }
  if (reply.bytes_done < left) {
    done += static_cast<std::int64_t>(reply.bytes_done);
    return false;
  }
  output(instruction, 0, result);
  return true;
}

// Returns false, having changed nothing, if the instruction fails.
inline bool Stepper::compute(const Instruction& instruction, std::uint32_t position) {
  const auto input = [&](std::size_t index) { return frame_.input(instruction, index); };
  switch (instruction.op) {
    case Op::move: output(instruction, 0, input(0)); return true;
    case Op::unset:
      for (std::size_t i = 0; i < instruction.output_count; ++i) output(instruction, i, not_evaluated);
      return true;
    case Op::query: {
      const Answer answer = directory_.answer(frame_.question(instruction));
      if (answer.miss == Miss::none) output(instruction, 0, answer.value);
      return answer.miss == Miss::none;
    }
    case Op::peek: {
      const std::uint32_t exported = ended_->roles[input(0)].routine->exports[instruction.extra];
      output(instruction, 0, ended_->states[input(0)].values[exported]);
      return true;
    }
    case Op::require: return input(0) >= input(1) && input(0) <= input(2);
    case Op::check_field: return input(0) == static_cast<std::int64_t>(Status::success);
    case Op::push_segment:
    case Op::push_request: return push(instruction, position);
    default: return true;
  }
}

void Stepper::run_from(std::uint32_t position) {
  const Instruction* const code = routine_.code.data();
  int loops = 0;
  for (;;) {
    const Instruction& instruction = code[position];
    if (instruction.op >= Op::end) break;
    if (instruction.op == Op::reach) {
      if (coverage_ != nullptr) (*coverage_)[index_of(instruction.site)] = 1;
    } else if (instruction.op == Op::binary) {
      const auto op = static_cast<Operator>(instruction.mode);
      const std::int64_t right = frame_.input(instruction, 1);
      if (!is_defined(op, right)) break;
      output(instruction, 0, apply(op, frame_.input(instruction, 0), right));
    } else if (instruction.op == Op::jump_unless || instruction.op == Op::loop) {
      if (frame_.input(instruction, 0) == 0) {
        if (instruction.op == Op::loop && ++loops > loops_before_idling) break;
        position = instruction.extra;
        continue;
      }
    } else if (!compute(instruction, position)) {
      break;
    }
    ++position;
  }
  stop_at(position);
}

bool Stepper::push(const Instruction& instruction, std::uint32_t position) {
  const std::size_t at = state_.values.size();
  if (at > pushed_value_limit) return false;
  state_.values.resize(at + 1 + instruction.input_count);
  frame_ = Frame(role_, state_);
  state_.values[at] = position;
  for (std::size_t i = 0; i < instruction.input_count; ++i) {
    state_.values[at + 1 + i] = frame_.input(instruction, i);
  }
  return true;
}

inline void Stepper::stop_at(std::uint32_t position) {
  const std::uint64_t* live = routine_.live.data() + position * routine_.live_words();
  std::int64_t* values = state_.values.data();
  for (std::size_t i = 0, count = routine_.register_count; i < count; ++i) {
    values[i] &= -static_cast<std::int64_t>(live[i / 64] >> (i % 64) & 1);
  }
  state_.position = routine_.code[position].op == Op::end ? ThreadState::end_position : position;
}

}  // namespace verbcheck::harness
