#include "harness/interpreter/deadlines.hpp"

#include <bit>
#include <unordered_map>

#include "harness/interpreter/arithmetic.hpp"
#include "harness/interpreter/time_flow.hpp"

namespace verbcheck::harness {
namespace {

// The look-ahead follows at most this many paths through each instruction.
constexpr int most_looks = 4;

// Loops go on for ever if every wrap is tried, so later ones are tried only on the way to a deadline.
constexpr std::int64_t wraps_tried = 2;

struct Wrapping {
  std::int64_t reading;
  bool is_early;
};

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
  std::int64_t until = unbounded;  // The reading at which it wraps, and is no longer so.

  bool is(Kind other) const { return kind == other; }
  std::int64_t at(std::int64_t nanoseconds) const {
    return apply(Operator::add, apply(Operator::multiply, nanoseconds, sign * picoseconds_per_ns), offset) /
           divisor;
  }
};

class DeadlineFinder {
 public:
  using enum Symbol::Kind;

  // A value that wraps is followed through the period in which `base` lies.
  DeadlineFinder(const Role& role, std::int64_t base, std::vector<std::int64_t>& times)
      : routine_(*role.routine), member_(role.member), base_(base), times_(times) {}

  const std::vector<Wrapping>& wraps() const { return wraps_; }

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
        if (holds(reading) != holds(reading - 1) && reading >= base_ && reading < time.until)
          times_.push_back(reading);
      }
    }
  }

  Symbol wrapped(const Symbol& time, std::int64_t modulus) {
    has_all_ = false;
    std::int64_t period = 0;  // In picoseconds.
    if (time.sign != 1 || modulus <= 0 || __builtin_mul_overflow(modulus, time.divisor, &period) ||
        period > unbounded / 2)
      return {};
    const std::int64_t value = apply(Operator::add, base_ * picoseconds_per_ns, time.offset);
    const std::int64_t into_period = (value % period + period) % period;
    const std::int64_t wrap = base_ + (period - into_period + picoseconds_per_ns - 1) / picoseconds_per_ns;
    wraps_.push_back({wrap, value / period < wraps_tried});
    return {linear, into_period - base_ * picoseconds_per_ns, 1, time.divisor, std::min(time.until, wrap)};
  }

  // Only the low bytes of a time are stored or sent.
  void note_truncation(const Symbol& value, const Symbol& size) {
    if (value.is(linear) && size.is(known) && size.offset > 0 && size.offset < 8)
      wrapped(value, std::int64_t{1} << 8 * size.offset);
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
      return {linear, apply(op, scaled(left), scaled(right)), apply(op, left.sign, right.sign), divisor,
              std::min(left.until, right.until)};
    }
    if (right.is(known) && right.offset > 0) {
      if (op == Operator::divide && left.divisor == 1)
        return {linear, left.offset, left.sign, right.offset, left.until};
      if (op == Operator::shift_right && left.divisor == 1 && right.offset < 63)
        return {linear, left.offset, left.sign, std::int64_t{1} << right.offset, left.until};
      if (op == Operator::remainder) return wrapped(left, right.offset);
    }
    if (const std::int64_t mask = (left.is(known) ? left : right).offset;
        has_known && op == Operator::bit_and && mask > 0 && mask < unbounded) {
      // It comes back to 0 at the first bit above the mask.
      return wrapped(
          left.is(known) ? right : left,
          static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(mask) + 1) & unbounded));
    }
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
    } else if (instruction.op == Op::store) {
      note_truncation(input(access::datum), input(access::size));
    } else if (instruction.op == Op::send || instruction.op == Op::push_request) {
      note_truncation(input(post::immediate), {known, 4});
      note_truncation(input(post::value), input(post::size));
    } else if (is_condition(instruction.op)) {
      const Symbol truth = result_of(Operator::not_equal, input(0), {known, 0});
      if (truth.is(known) && is_jump(instruction.op))
        next = {truth.offset != 0 ? path.position + 1 : instruction.extra};
    }
    put(path, instruction, result);
    for (const std::uint32_t position : next) open_.push_back({position, path.registers});
  }

  const Routine& routine_;
  std::size_t member_;
  std::int64_t base_;
  std::vector<std::int64_t>& times_;
  std::vector<Wrapping> wraps_;
  std::vector<Path> open_;
  std::unordered_map<std::uint32_t, int> looks_;
  bool has_all_ = true;
};

}  // namespace

bool find_deadlines(const Role& role, const ThreadState& state, std::int64_t now,
                    std::vector<std::int64_t>& times) {
  DeadlineFinder finder(role, now, times);
  const bool has_all = finder.from(state);
  for (const auto& [reading, is_early] : finder.wraps()) {
    const std::size_t known = times.size();
    if (reading > unbounded / picoseconds_per_ns) continue;
    DeadlineFinder(role, reading, times).from(state);
    if (is_early || times.size() > known) times.insert(times.end(), {reading - 1, reading});
  }
  return has_all;
}

}  // namespace verbcheck::harness
