#include "harness/interpreter/stepper.hpp"

#include <bit>
#include <utility>

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/symbolic_time.hpp"

namespace verbcheck::harness {
namespace {

constexpr int loops_before_idling = 1000;

}  // namespace

void Stepper::output(const Instruction& instruction, std::size_t index, std::int64_t value) {
  if (index >= instruction.output_count) return;
  const Operand operand = role_.operands[instruction.operands + instruction.input_count + index];
  if (operand.is_register()) state_.values[operand.index()] = value;
}

std::int64_t& Stepper::progress(const Instruction& instruction, access::Input input) {
  return state_.values[role_.operands[instruction.operands + input].index()];
}

// Returns the position to go on from.
std::uint32_t Stepper::take(const Instruction& instruction, const Reply& reply) {
  if (instruction.op == Op::poll) {
    if (instruction.output_count != 0) take_completion(instruction, reply);
  } else if (class_of(instruction.op) == OpClass::post) {
    if (state_.values.size() > role_.routine->register_count) resize(role_.routine->register_count);
    output(instruction, 0, reply.value);
  } else {
    return take_other(instruction, reply);
  }
  return state_.position + 1;
}

[[gnu::noinline]] std::uint32_t Stepper::take_other(const Instruction& instruction, const Reply& reply) {
  if (role_.terms != nullptr && TimeStep(role_, instruction, inputs(instruction)).uses_time()) {
    answer_ = reply.value;  // The instruction runs again, with this answer.
    return state_.position;
  }
  switch (instruction.op) {
    case Op::loop:
    case Op::repeat: return instruction.extra;
    case Op::take_async: take_async_event(instruction, reply); break;
    case Op::read_clock:
      output(
          instruction, 0,
          role_.terms != nullptr ? reply.value : apply(Operator::multiply, reply.value, picoseconds_per_ns));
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
      if (class_of(instruction.op) == OpClass::local)
        return state_.position;  // It has failed, and stays there.
      output(instruction, 0, reply.value);
  }
  return state_.position + 1;
}

void Stepper::take_completion(const Instruction& instruction, const Reply& reply) {
  const bool found = instruction.mode != 0 || reply.value != 0;
  const Completion& entry = reply.completion;
  const bool ok = entry.status == Status::success;
  output(instruction, index_of(CompletionField::found), found);
  if (!found) return;
  output(instruction, index_of(CompletionField::ok), ok);
  if (instruction.output_count <= index_of(CompletionField::status)) return;

  const bool is_datagram = entry.is_receive && index_of(entry.qp) < directory_.qps.size() &&
                           directory_.qps[index_of(entry.qp)].spec.service == Service::ud;
  const auto if_ok = [ok](auto value) { return ok ? static_cast<std::int64_t>(value) : 0; };
  const std::int64_t rest[] = {static_cast<std::int64_t>(entry.status),
                               static_cast<std::int64_t>(entry.id),
                               handle_of(entry.qp),
                               if_ok(entry.is_receive),
                               if_ok(entry.has_immediate),
                               if_ok(entry.has_immediate ? entry.immediate : 0),
                               if_ok(entry.size),
                               if_ok(entry.opcode),
                               if_ok(is_datagram ? handle_of(entry.source) : 0),
                               if_ok(entry.invalidated)};
  for (std::size_t i = index_of(CompletionField::status); i < instruction.output_count; ++i)
    output(instruction, i, rest[i - index_of(CompletionField::status)]);
}

void Stepper::take_async_event(const Instruction& instruction, const Reply& reply) {
  const bool found = instruction.mode != 0 || reply.value != 0;
  const bool of_srq = reply.event.kind == AsyncEventKind::srq_limit_reached;
  const bool of_port = is_port_event(reply.event.kind);
  const std::int64_t subject = handle_of(reply.event.subject);
  const std::int64_t fields[] = {found, static_cast<std::int64_t>(reply.event.kind),
                                 of_srq || of_port ? 0 : subject, of_srq ? subject : 0,
                                 of_port ? reply.event.subject : 0};
  for (std::size_t i = 0; i < (found ? std::size(fields) : 1); ++i) output(instruction, i, fields[i]);
}

// Returns whether the access is over.
bool Stepper::take_progress(const Instruction& instruction, const Reply& reply) {
  if (instruction.op == Op::compare && reply.value == 0) {
    output(instruction, 0, 0);
    return true;
  }
  std::int64_t& done = progress(instruction, access::done);
  const auto left = static_cast<ByteCount>(inputs(instruction)[access::size] - done);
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

// Runs the rarer instructions. Returns false, having changed nothing, if the thread must stop at this one.
[[gnu::noinline]] bool Stepper::compute(const Instruction& instruction) {
  const Inputs in = inputs(instruction);
  switch (instruction.op) {
    case Op::unset:
      for (std::size_t i = 0; i < instruction.output_count; ++i) output(instruction, i, not_evaluated);
      return true;
    case Op::query: {
      const Answer answer = directory_.answer(question_of(instruction, in));
      if (answer.miss == Miss::none) output(instruction, 0, answer.value);
      return answer.miss == Miss::none;
    }
    case Op::peek: {
      const std::uint32_t exported = ended_->roles[in[0]].routine->exports[instruction.extra];
      output(instruction, 0, ended_->states[in[0]].values[exported]);
      return true;
    }
    case Op::check_field: return in[0] == static_cast<std::int64_t>(Status::success);
    case Op::push_segment:
    case Op::push_request: return push(instruction);
    case Op::skip:
    case Op::reach: return true;
    default: return false;
  }
}

Stepper::Next Stepper::run_on_time(const Instruction& instruction) {
  const Inputs in = inputs(instruction);
  const TimeStep step(role_, instruction, in);
  if (!step.uses_time()) return Next::run_it;
  const std::optional<std::int64_t> result = step.result(std::exchange(answer_, std::nullopt));
  if (!result) return Next::stop;
  if (!is_condition(instruction.op)) {
    output(instruction, 0, *result);
  } else if (*result == 0) {
    // The time is now known to be 0, and can be tested as any other value.
    state_.values[role_.operands[instruction.operands].index()] = 0;
    return Next::run_it;
  }
  return Next::go_on;
}

void Stepper::move_to(const Instruction& instruction) {
  const auto position = static_cast<std::uint32_t>(&instruction - role_.code);
  state_.position = instruction.op == Op::end ? ThreadState::end_position : position;
}

void Stepper::stop_at(const Instruction& instruction) {
  if (tracker_ != nullptr) tracker_->stop_at(instruction);
  const auto position = static_cast<std::uint32_t>(&instruction - role_.code);
  const std::uint64_t* dead = role_.dead + position * role_.mask_words;
  std::int64_t* values = state_.values.data();
  for (const std::uint64_t* end = dead + role_.mask_words; dead != end; ++dead, values += 64) {
    for (std::uint64_t bits = *dead; bits != 0; bits &= bits - 1) values[std::countr_zero(bits)] = 0;
  }
  move_to(instruction);
}

// Returns the instruction to stop at. With `marks`, it also marks coverage, tracks dependencies and computes
// with symbolic times. A timed run needs none of these, and is faster without the tests for them.
template <bool marks>
const Instruction& Stepper::run_from(std::uint32_t position) {
  const Instruction* const code = role_.code;
  const Operand* const all_operands = role_.operands;
  const Instruction* next = code + position;
  std::int64_t* values = state_.values.data();
  for (int loops = 0;;) {
    const Instruction& instruction = *next++;
    if (marks && coverage_ != nullptr && instruction.site != Site::none)
      (*coverage_)[index_of(instruction.site)] = 1;
    if (marks && tracker_ != nullptr) tracker_->pass(instruction);
    if (marks && role_.terms != nullptr) {
      const Next after = run_on_time(instruction);
      if (after == Next::go_on) continue;
      if (after == Next::stop) return instruction;
    }
    const Operand* const operands = all_operands + instruction.operands;
    const Inputs in(banks_, operands);
    // A sole output is a register, or has been dropped.
    const auto put = [&](std::size_t input_count, std::int64_t value) {
      if (instruction.output_count != 0) values[operands[input_count].index()] = value;
    };

    // The most common instruction has a switch of its own, and skips this one.
    if (instruction.op == Op::binary) {
      std::int64_t result = 0;
      if (!try_apply(static_cast<Operator>(instruction.mode), in[0], in[1], result)) return instruction;
      put(2, result);
      continue;
    }
    switch (instruction.op) {
      case Op::move: put(instruction.input_count, in[0]); continue;
      case Op::jump_unless:
        if (in[0] == 0) next = code + instruction.extra;
        continue;
      case Op::loop:
        if (in[0] != 0) continue;
        next = code + instruction.extra;
        if (++loops <= loops_before_idling) continue;
        break;
      case Op::repeat: {
        const std::int64_t passes = in[0] + 1;
        const bool is_over = passes >= in[1];
        put(2, passes);
        if (is_over) continue;
        next = code + instruction.extra;
        if (++loops <= loops_before_idling) continue;
        break;
      }
      case Op::check:
        if (in[0] != 0) continue;
        break;
      case Op::require:
        if (in[0] >= in[1] && in[0] <= in[2]) continue;
        break;
      default:
        if (class_of(instruction.op) != OpClass::local || !compute(instruction)) break;
        values = state_.values.data();  // A push can move them.
        continue;
    }
    return instruction;
  }
}

bool Stepper::push(const Instruction& instruction) {
  const std::size_t at = state_.values.size();
  if (at > pushed_value_limit) return false;
  resize(at + 1 + instruction.input_count);

  const Inputs in = inputs(instruction);
  std::int64_t* pushed = state_.values.data() + at;
  *pushed++ = &instruction - role_.code;
  for (std::size_t i = 0, count = instruction.input_count; i < count; ++i) pushed[i] = in[i];
  return true;
}

void Stepper::resize(std::size_t value_count) {
  state_.values.resize(value_count);
  banks_ = {role_, state_};
}

void Stepper::start() {
  state_.values.clear();
  resize(role_.routine->register_count);
  run_marking(0);
}

[[gnu::noinline]] void Stepper::run_marking(std::uint32_t position) { stop_at(run_from<true>(position)); }

// This is the hot path of a run. All that it calls is inlined, except for the three functions that are
// marked. Without the inlining attributes of this folder, tests/bench/fabric runs about 4% more instructions.
[[gnu::flatten]] void Stepper::resume(const Reply& reply) {
  if (state_.ended() || reply.blocked) return;
  const std::uint32_t position = take(role_.code[state_.position], reply);
  coverage_ == nullptr&& role_.terms == nullptr ? stop_at(run_from<false>(position)) : run_marking(position);
}

[[gnu::flatten]] void Stepper::resume_without_clearing(const Reply& reply) {
  move_to(run_from<false>(take(role_.code[state_.position], reply)));
}

void Stepper::resume(const Reply& reply, Tracker& tracker) {
  if (state_.ended() || reply.blocked) return;
  const Instruction& operation = role_.code[state_.position];
  const std::uint32_t position = take(operation, reply);
  tracker.take(operation, position != state_.position);
  tracker_ = &tracker;
  run_marking(position);
}

}  // namespace verbcheck::harness
