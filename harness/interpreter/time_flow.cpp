#include "harness/interpreter/time_flow.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "harness/interpreter/arithmetic.hpp"

namespace verbcheck::harness {
namespace {

using TimeKind = TimeFact::Kind;

constexpr std::uint8_t most_sums = 8;
constexpr std::size_t most_time_facts = std::size_t{1} << 24;
constexpr TimeFact any_plain_value{.bound = unbounded};

std::int64_t magnitude(std::int64_t value) { return value == INT64_MIN ? unbounded : std::abs(value); }
std::int64_t sum_of_bounds(std::int64_t a, std::int64_t b) { return a > unbounded - b ? unbounded : a + b; }
bool is_time(const TimeFact& fact) { return fact.kind != TimeKind::plain; }

TimeKind kind_of_sum(TimeKind left, TimeKind right, bool subtracts) {
  if (right == TimeKind::plain) return left;
  if (left == TimeKind::other || right == TimeKind::other) return TimeKind::other;
  if (right == TimeKind::interval) return left == TimeKind::instant ? left : TimeKind::interval;
  if (left == TimeKind::instant) return subtracts ? TimeKind::interval : TimeKind::other;
  return subtracts ? TimeKind::other : TimeKind::instant;
}

}  // namespace

class TimeFlow::Analysis {
 public:
  Analysis(const Routine& routine, TimeFlow& flow, TimeUses& uses)
      : routine_(routine), flow_(flow), uses_(uses) {}

  // `now - last` is an interval even on the first pass of a loop, where `last` is still 0. That is known only
  // after the pass, so the analysis then starts again.
  void run() {
    const TimeUses before = uses_;
    for (std::size_t known = ~std::size_t{0};
         std::exchange(known, differences_.size()) != differences_.size();) {
      uses_ = before;
      spread();
    }
  }

 private:
  void spread() {
    flow_.leaks_.assign(routine_.code.size(), false);
    flow_.facts_.assign(routine_.code.size(), {});
    flow_.facts_[0].resize(routine_.register_count);
    for (std::set<std::uint32_t> open{0}; !open.empty();) {
      const std::uint32_t position = open.extract(open.begin()).value();
      facts_ = flow_.facts_[position];
      pass(position);
      for (const std::uint32_t next : routine_.successors(position, std::nullopt)) {
        if (merge_into(next)) open.insert(next);
      }
    }
  }

  TimeFact right_operand(std::uint32_t position) {
    const Instruction& binary = routine_.code[position];
    TimeFact right = fact_of(routine_.inputs(binary)[1]);
    if (static_cast<Operator>(binary.mode) != Operator::subtract) return right;
    if (right.kind == TimeKind::instant) differences_.insert(position);
    return differences_.contains(position) ? either(right, {TimeKind::instant}) : right;
  }

  TimeFact fact_of(Operand operand) const {
    if (operand.is_register()) return facts_[operand.index()];
    TimeFact fact;
    const std::size_t members = operand.bank() == Bank::own_constants ? routine_.member_count : 1;
    for (std::size_t member = 0; member < members; ++member)
      fact.bound = std::max(fact.bound, magnitude(routine_.constant(operand, member).value_or(0)));
    return fact;
  }

  // A plain value where an instant may be counts from the start.
  TimeFact either(const TimeFact& a, const TimeFact& b) {
    const bool is_mixed = is_time(a) && is_time(b) && a.kind != b.kind;
    const TimeKind kind = is_mixed ? TimeKind::other : std::max(a.kind, b.kind);
    uses_.compares_with_start |= kind == TimeKind::instant && a.kind != b.kind;
    uses_.leaks |= kind == TimeKind::other;
    return {kind, std::max(a.sums, b.sums), std::max(a.bound, b.bound)};
  }

  bool merge_into(std::uint32_t position) {
    std::vector<TimeFact>& known = flow_.facts_[position];
    const bool is_new = known.empty();
    bool has_changed = is_new;
    known.resize(facts_.size());
    for (std::size_t i = 0; i < known.size(); ++i) {
      if (is_dead(routine_, position, i)) continue;
      const TimeFact merged = is_new ? facts_[i] : either(known[i], facts_[i]);
      has_changed |= merged != known[i];
      known[i] = merged;
    }
    return has_changed;
  }

  void compare(const TimeFact& a, const TimeFact& b) {
    if (!is_time(a) && !is_time(b)) return;
    uses_.longest = std::max(uses_.longest, sum_of_bounds(a.bound, b.bound));
    uses_.compares_with_start |= (a.kind == TimeKind::instant) != (b.kind == TimeKind::instant);
  }

  TimeFact result_of(Operator op, const TimeFact& a, const TimeFact& b) {
    const std::int64_t constant = is_time(a) ? b.bound : a.bound;
    if (is_time(a) != is_time(b) && constant >= picoseconds_per_ns && constant <= unbounded / 4)
      uses_.constants.insert(constant);
    if (is_comparison(op) || op == Operator::min || op == Operator::max) {
      compare(a, b);
      return is_comparison(op) ? TimeFact{.bound = 1} : either(a, b);
    }
    const bool has_time = is_time(a) || is_time(b);
    const auto counted = [&](const TimeFact& fact) { return is_time(fact) == has_time ? fact.sums : 0; };
    TimeFact result{has_time ? TimeKind::other : TimeKind::plain,
                    std::min<std::uint8_t>(most_sums, std::max(counted(a), counted(b)) + 1), unbounded};
    if (op == Operator::add || op == Operator::subtract) {
      result.kind = kind_of_sum(a.kind, b.kind, op == Operator::subtract);
      if (result.sums < most_sums) result.bound = sum_of_bounds(a.bound, b.bound);
      const bool adds_interval =
          is_time(a) && is_time(b) && (a.kind == TimeKind::interval || b.kind == TimeKind::interval);
      uses_.accumulates |= has_time && (result.sums == most_sums || adds_interval);
      if (has_time && result.sums == most_sums) result.bound = std::max(a.bound, b.bound);
    } else if (op == Operator::multiply && result.sums < most_sums &&
               (b.bound == 0 || a.bound <= unbounded / b.bound)) {
      result.bound = a.bound * b.bound;
    }
    uses_.leaks |= result.kind == TimeKind::other;
    return result;
  }

  void leak(std::uint32_t position, const TimeFact& fact) {
    if (!is_time(fact)) return;
    uses_.leaks = flow_.leaks_[position] = true;
    uses_.longest = std::max(uses_.longest, fact.bound);
  }

  void pass(std::uint32_t position) {
    const Instruction& instruction = routine_.code[position];
    const std::span<const Operand> inputs = routine_.inputs(instruction);
    TimeFact result = any_plain_value;
    switch (instruction.op) {
      case Op::read_clock: result = {TimeKind::instant}; break;
      case Op::move: result = fact_of(inputs[0]); break;
      case Op::binary:
        result =
            result_of(static_cast<Operator>(instruction.mode), fact_of(inputs[0]), right_operand(position));
        break;
      case Op::jump_unless:
      case Op::loop:
      case Op::check:
      case Op::require: compare(fact_of(inputs[0]), {}); break;
      case Op::compute: break;
      case Op::end:
        for (const std::uint32_t exported : routine_.exports) leak(position, facts_[exported]);
        break;
      default:
        for (const Operand input : inputs) {
          if (input.is_register()) leak(position, fact_of(input));
        }
        for (std::uint32_t push = instruction.extra; takes_pushes(instruction.op) && push < position;
             ++push) {
          if (flow_.leaks_[push]) flow_.leaks_[position] = true;
        }
    }
    for (const Operand output : routine_.outputs(instruction)) {
      if (output.is_register()) facts_[output.index()] = result;
    }
  }

  const Routine& routine_;
  TimeFlow& flow_;
  TimeUses& uses_;
  std::set<std::uint32_t> differences_;  // Where an instant can be subtracted.
  std::vector<TimeFact> facts_;          // At the instruction in hand.
};

bool keeps_a_reading(const Routine& routine) {
  return std::ranges::any_of(routine.code, [](const Instruction& instruction) {
    return instruction.op == Op::read_clock && instruction.output_count != 0;
  });
}

TimeFlow::TimeFlow(const Routine& routine, TimeUses& uses) {
  if (!keeps_a_reading(routine)) return;
  const bool is_too_large = routine.code.size() * routine.register_count > most_time_facts;
  leaks_.assign(routine.code.size(), is_too_large);
  uses.leaks |= is_too_large;
  if (!is_too_large) Analysis(routine, *this, uses).run();
}

}  // namespace verbcheck::harness
