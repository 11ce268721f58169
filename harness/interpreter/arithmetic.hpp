// The binary operators of expressions, for constant folding and for run time alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace verbcheck::harness {

enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  min,
  max,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
};

constexpr bool is_comparison(Operator op) { return op >= Operator::equal; }
constexpr bool is_ordering(Operator op) { return op >= Operator::less; }
constexpr bool is_bitwise(Operator op) { return op >= Operator::bit_and && op <= Operator::bit_xor; }
constexpr bool is_division(Operator op) { return op == Operator::divide || op == Operator::remainder; }
constexpr bool is_shift(Operator op) { return op == Operator::shift_left || op == Operator::shift_right; }

constexpr bool is_defined(Operator op, std::int64_t right) {
  if (is_division(op)) return right != 0;
  return !is_shift(op) || (right >= 0 && right < 64);
}

inline std::string why_undefined(Operator op, std::int64_t right) {
  if (is_division(op)) return "division by zero";
  return "a shift by " + std::to_string(right) + " is outside 0 to 63";
}

constexpr std::uint64_t quotient(std::int64_t left, std::int64_t right) {
  // On many CPUs a division of 32 bits takes a third of the time.
  if ((left | right) >> 32 == 0) return static_cast<std::uint32_t>(left) / static_cast<std::uint32_t>(right);
  return right == -1 ? 0 - static_cast<std::uint64_t>(left) : static_cast<std::uint64_t>(left / right);
}

// False where the operation is not defined. Overflow wraps.
constexpr bool try_apply(Operator op, std::int64_t left, std::int64_t right, std::int64_t& result) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  const auto gives = [&](auto value) {
    result = static_cast<std::int64_t>(value);
    return true;
  };
  switch (op) {
    case Operator::add: return gives(a + b);
    case Operator::subtract: return gives(a - b);
    case Operator::multiply: return gives(a * b);
    case Operator::divide: return is_defined(op, right) && gives(quotient(left, right));
    case Operator::remainder: return is_defined(op, right) && gives(a - b * quotient(left, right));
    case Operator::shift_left: return is_defined(op, right) && gives(a << b);
    case Operator::shift_right: return is_defined(op, right) && gives(left >> b);
    case Operator::bit_and: return gives(a & b);
    case Operator::bit_or: return gives(a | b);
    case Operator::bit_xor: return gives(a ^ b);
    case Operator::min: return gives(std::min(left, right));
    case Operator::max: return gives(std::max(left, right));
    case Operator::equal: return gives(left == right);
    case Operator::not_equal: return gives(left != right);
    case Operator::less: return gives(left < right);
    case Operator::less_equal: return gives(left <= right);
    case Operator::greater: return gives(left > right);
    case Operator::greater_equal: return gives(left >= right);
  }
  return false;
}

// The operation must be defined.
constexpr std::int64_t apply(Operator op, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  try_apply(op, left, right, result);
  return result;
}

// Whether the exact result does not fit, so that it wraps. The operation must be defined.
constexpr bool overflows(Operator op, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  switch (op) {
    case Operator::add: return __builtin_add_overflow(left, right, &result);
    case Operator::subtract: return __builtin_sub_overflow(left, right, &result);
    case Operator::multiply: return __builtin_mul_overflow(left, right, &result);
    case Operator::divide: return left == INT64_MIN && right == -1;
    case Operator::shift_left: return apply(op, left, right) >> right != left;
    default: return false;
  }
}

}  // namespace verbcheck::harness
