#include "harness/interpreter/symbolic_time.hpp"

#include <utility>

namespace verbcheck::harness {
namespace {

// The same comparison, with its operands exchanged.
Operator mirrored(Operator op) {
  switch (op) {
    case Operator::less: return Operator::greater;
    case Operator::less_equal: return Operator::greater_equal;
    case Operator::greater: return Operator::less;
    case Operator::greater_equal: return Operator::less_equal;
    default: return op;
  }
}

}  // namespace

bool TimeStep::uses_time() const {
  // A symbol is a large number, and would fail the range check of a narrow field such as `imm`.
  if (instruction_.op == Op::require) return TimeTerms::is_symbol(inputs_[0]) && inputs_[0] > inputs_[2];
  const InputSet passed_on = info_of(instruction_.op).passed_on;
  for (std::size_t i = 0; i < instruction_.input_count; ++i) {
    if (!passed_on.has(i) && TimeTerms::is_symbol(inputs_[i])) return true;
  }
  return false;
}

std::optional<TimeStep::Comparison> TimeStep::comparison() const {
  if (is_condition(instruction_.op)) return Comparison{Operator::not_equal, inputs_[0], 0};
  if (instruction_.op != Op::binary) return std::nullopt;
  auto op = static_cast<Operator>(instruction_.mode);
  if (op == Operator::min || op == Operator::max) op = Operator::less;
  if (!is_comparison(op)) return std::nullopt;
  if (!TimeTerms::is_symbol(inputs_[1])) return Comparison{op, inputs_[0], inputs_[1]};
  if (!TimeTerms::is_symbol(inputs_[0])) return Comparison{mirrored(op), inputs_[1], inputs_[0]};
  return Comparison{op, terms_.difference(inputs_[0], inputs_[1]), 0};
}

// An ordering has two results, so that the search does not tell equal times from others without need.
op::Choose TimeStep::question_for(const Comparison& compared) {
  const bool splits_above = compared.op == Operator::less_equal || compared.op == Operator::greater;
  if (!is_ordering(compared.op) || (splits_above && compared.limit == INT64_MAX))
    return {3, compared.value, compared.limit};
  return {2, compared.value, compared.limit + (splits_above ? 1 : 0)};
}

std::optional<std::uint64_t> TimeStep::sole_answer(const op::Choose& question) const {
  std::optional<std::uint64_t> sole;
  for (std::uint64_t choice = 0; choice < question.count; ++choice) {
    if (terms_.range_of(question, choice) && std::exchange(sole, choice)) return std::nullopt;
  }
  return sole;
}

std::optional<std::int64_t> TimeStep::compute() const {
  if (instruction_.op != Op::binary) return std::nullopt;
  const auto op = static_cast<Operator>(instruction_.mode);
  const std::int64_t left = inputs_[0];
  const std::int64_t right = inputs_[1];
  if ((is_division(op) || is_shift(op)) && (TimeTerms::is_symbol(right) || !is_defined(op, right)))
    return std::nullopt;
  switch (op) {
    case Operator::add: return terms_.sum(left, right);
    case Operator::subtract: return terms_.difference(left, right);
    case Operator::multiply: return terms_.product(left, right);
    case Operator::divide: return terms_.quotient(left, right, false);
    case Operator::shift_left: return terms_.product(left, apply(op, 1, right));
    case Operator::shift_right: return terms_.quotient(left, apply(Operator::shift_left, 1, right), true);
    default: return TimeTerms::opaque;
  }
}

std::optional<std::int64_t> TimeStep::result(std::optional<std::uint64_t> answer) const {
  const std::optional<Comparison> compared = comparison();
  if (!compared) return compute();
  std::int64_t truth = 0;
  if (TimeTerms::is_symbol(compared->value)) {
    const op::Choose question = question_for(*compared);
    if (!answer) answer = sole_answer(question);
    if (!answer) return std::nullopt;
    // As -1, 0 or 1 is to 0, so is the value to the limit. An ordering cannot tell 0 from one of the others.
    const auto choice = static_cast<std::int64_t>(*answer);
    truth = apply(compared->op, question.count == 3 ? choice - 1 : 2 * choice - 1, 0);
  } else {
    truth = apply(compared->op, compared->value, compared->limit);
  }
  const auto op = static_cast<Operator>(instruction_.mode);
  if (instruction_.op != Op::binary || is_comparison(op)) return truth;
  return inputs_[(truth != 0) == (op == Operator::min) ? 0 : 1];
}

bool TimeStep::is_in_loop() const {
  const auto position = static_cast<std::size_t>(&instruction_ - role_.code);
  return std::ranges::any_of(std::span(role_.routine->code).subspan(position), [&](const Instruction& later) {
    return later.op == Op::loop && later.extra <= position;
  });
}

// Trying both results of an opaque comparison misses no violation. But in a loop, a result that is not
// possible could be the only way out, and so hide a deadlock.
op::Choose TimeStep::operation() const {
  const std::optional<Comparison> compared = comparison();
  if (!compared)
    throw InexactTime("uses a time other than as an 8-byte value that is stored, sent or compared",
                      instruction_.site);
  if (!terms_.term_of(compared->value) && is_in_loop())
    throw InexactTime("is in a loop and compares more than a difference of two times", instruction_.site);
  return question_for(*compared);
}

}  // namespace verbcheck::harness
