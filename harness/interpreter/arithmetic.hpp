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

// The operation must be defined. Overflow wraps.
constexpr std::int64_t apply(Operator op, std::int64_t left, std::int64_t right) {
  const auto a = static_cast<std::uint64_t>(left);
  const auto b = static_cast<std::uint64_t>(right);
  switch (op) {
    case Operator::add: return static_cast<std::int64_t>(a + b);
    case Operator::subtract: return static_cast<std::int64_t>(a - b);
    case Operator::multiply: return static_cast<std::int64_t>(a * b);
    case Operator::divide: return right == -1 ? static_cast<std::int64_t>(0 - a) : left / right;
    case Operator::remainder: return right == -1 ? 0 : left % right;
    case Operator::shift_left: return static_cast<std::int64_t>(a << b);
    case Operator::shift_right: return left >> b;
    case Operator::bit_and: return left & right;
    case Operator::bit_or: return left | right;
    case Operator::bit_xor: return left ^ right;
    case Operator::min: return std::min(left, right);
    case Operator::max: return std::max(left, right);
    case Operator::equal: return left == right;
    case Operator::not_equal: return left != right;
    case Operator::less: return left < right;
    case Operator::less_equal: return left <= right;
    case Operator::greater: return left > right;
    case Operator::greater_equal: return left >= right;
  }
  return 0;
}

}  // namespace verbcheck::harness
