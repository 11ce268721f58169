#include "harness/interpreter/deadlines.hpp"

#include <unordered_map>

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/time_flow.hpp"

namespace verbcheck::harness {
namespace {

// Each instruction is looked at on at most so many paths.
constexpr int most_looks = 4;

// A value in terms of the reading.
struct Symbol {
  enum class Kind : std::uint8_t {
    known,   // `offset`
    linear,  // (sign * reading + offset) / divisor
    later,   // It comes from a later reading, which has deadlines of its own.
    unknown,
  };

  Kind kind = Kind::unknown;
  std::int64_t offset = 0;
  std::int64_t sign = 0;
  std::int64_t divisor = 1;

  bool is(Kind other) const { return kind == other; }
  std::int64_t at(std::int64_t nanoseconds) const {
    return apply(Operator::add, apply(Operator::multiply, nanoseconds, sign * picoseconds_per_ns), offset) /
           divisor;
  }
};

class DeadlineFinder {
 public:
  using enum Symbol::Kind;

  DeadlineFinder(const Role& role, std::vector<std::int64_t>& times)
      : routine_(*role.routine), member_(role.member), times_(times) {}

  bool from(const ThreadState& state) {
    Path first{state.position + 1};
    for (std::size_t i = 0; i < routine_.register_count; ++i)
      first.registers.push_back({known, state.values[i]});
    put(first, routine_.code[state.position], {linear, 0, 1});
    for (open_.push_back(std::move(first)); !open_.empty();) {
      Path path = std::move(open_.back());
      open_.pop_back();
      if (holds_reading(path) && ++looks_[path.position] <= most_looks) pass(std::move(path));
    }
    return has_all_;
  }

 private:
  struct Path {
    std::uint32_t position = 0;
    std::vector<Symbol> registers;
  };

  bool holds_reading(const Path& path) const {
    for (std::size_t i = 0; i < path.registers.size(); ++i) {
      if (path.registers[i].is(linear) && !is_dead(routine_, path.position, i)) return true;
    }
    return false;
  }

  void put(Path& path, const Instruction& instruction, const Symbol& value) const {
    for (const Operand output : routine_.outputs(instruction)) {
      if (output.is_register()) path.registers[output.index()] = value;
    }
  }

  // Division rounds, so the values beside `limit` are tried too.
  void add_deadlines(Operator op, const Symbol& left, const Symbol& right) {
    const Symbol& time = left.is(linear) ? left : right;
    const std::int64_t limit = (left.is(linear) ? right : left).offset;
    const auto holds = [&](std::int64_t reading) { return apply(op, left.at(reading), right.at(reading)); };
    for (const std::int64_t beside : {-1, 0, 1}) {
      const std::int64_t scaled =
          apply(Operator::multiply, apply(Operator::add, limit, beside), time.divisor);
      const std::int64_t near =
          apply(Operator::subtract, scaled, time.offset) / picoseconds_per_ns * time.sign;
      for (const std::int64_t reading : {near, near + 1}) {
        if (holds(reading) != holds(reading - 1)) times_.push_back(reading);
      }
    }
  }

  Symbol result_of(Operator op, const Symbol& left, const Symbol& right) {
    if (left.is(known) && right.is(known))
      return is_defined(op, right.offset) ? Symbol{known, apply(op, left.offset, right.offset)} : Symbol{};
    if (left.is(later) || right.is(later)) return {later};
    if (!left.is(linear) && !right.is(linear)) return {};
    const bool has_known = left.is(known) || right.is(known);
    if (has_known && is_comparison(op)) {
      add_deadlines(op, left, right);
      return {};
    }
    if (has_known && (op == Operator::add || op == Operator::subtract)) {
      const std::int64_t divisor = left.divisor * right.divisor;
      const auto scaled = [&](const Symbol& term) {
        return apply(Operator::multiply, term.offset, divisor / term.divisor);
      };
      return {linear, apply(op, scaled(left), scaled(right)), apply(op, left.sign, right.sign), divisor};
    }
    if (op == Operator::divide && right.is(known) && right.offset > 0 && left.divisor == 1)
      return {linear, left.offset, left.sign, right.offset};
    if (has_known && (op == Operator::min || op == Operator::max)) add_deadlines(Operator::less, left, right);
    has_all_ = false;
    return {};
  }

  void pass(Path path) {
    const Instruction& instruction = routine_.code[path.position];
    const auto input = [&](std::size_t index) {
      const Operand operand = routine_.inputs(instruction)[index];
      const std::optional<std::int64_t> constant = routine_.constant(operand, member_);
      return constant ? Symbol{known, *constant} : path.registers[operand.index()];
    };
    InlineList<std::uint32_t, 2> next = routine_.successors(path.position, member_);
    Symbol result;
    if (instruction.op == Op::move) {
      result = input(0);
    } else if (instruction.op == Op::read_clock) {
      result = {later};
    } else if (instruction.op == Op::binary) {
      result = result_of(static_cast<Operator>(instruction.mode), input(0), input(1));
    } else if (instruction.op == Op::jump_unless || instruction.op == Op::loop ||
               instruction.op == Op::check) {
      const Symbol truth = result_of(Operator::not_equal, input(0), {known, 0});
      if (truth.is(known) && is_jump(instruction.op))
        next = {truth.offset != 0 ? path.position + 1 : instruction.extra};
    }
    put(path, instruction, result);
    for (const std::uint32_t position : next) open_.push_back({position, path.registers});
  }

  const Routine& routine_;
  std::size_t member_;
  std::vector<std::int64_t>& times_;
  std::vector<Path> open_;
  std::unordered_map<std::uint32_t, int> looks_;
  bool has_all_ = true;
};

}  // namespace

bool find_deadlines(const Role& role, const ThreadState& state, std::vector<std::int64_t>& times) {
  return DeadlineFinder(role, times).from(state);
}

}  // namespace verbcheck::harness
