#include "transport/time_terms.hpp"

#include <numeric>
#include <utility>

namespace verbcheck {
namespace {

// Terms do not wrap, as 64-bit values do. Within these limits, no value wraps in the first days of a run.
constexpr std::int64_t largest_constant = std::int64_t{1} << 60;
constexpr std::int64_t largest_factor = 16;
// A hundred days, in picoseconds. A search reads no later time.
constexpr std::int64_t horizon = std::int64_t{100} * 24 * 3600 * 1'000'000'000'000;

bool is_moderate(std::int64_t value) { return value >= -largest_constant && value <= largest_constant; }

// It saturates, so that it never falls as `difference` grows.
std::int64_t evaluate(const TimeTerm& term, std::int64_t difference) {
  const std::int64_t extreme = difference < 0 ? INT64_MIN : INT64_MAX;
  std::int64_t value = 0;
  if (__builtin_mul_overflow(term.scale, difference, &value) ||
      __builtin_add_overflow(value, term.offset, &value))
    value = extreme;
  value = value / term.divisor - (term.rounds_down && value % term.divisor < 0 ? 1 : 0);
  return __builtin_add_overflow(value, term.addend, &value) ? extreme : value;
}

// The first value from `begin` on for which `holds` is true, or else `end`.
template <class Predicate>
std::int64_t first_where(std::int64_t begin, std::int64_t end, Predicate holds) {
  while (begin < end) {
    const std::int64_t middle = std::midpoint(begin, end);
    holds(middle) ? end = middle : begin = middle + 1;
  }
  return begin;
}

}  // namespace

std::optional<TimeTerm> TimeTerms::term_of(std::int64_t value) const {
  if (!is_symbol(value)) return std::nullopt;
  const std::lock_guard lock(mutex_);
  const std::int64_t index = value & index_mask;
  if (index == 0 || index > std::ssize(shapes_)) return std::nullopt;
  TimeTerm term = shapes_[index - 1];
  term.plus = plus_of(value);
  term.minus = minus_of(value);
  return term;
}

std::int64_t TimeTerms::value_of(const TimeTerm& term) {
  if (!is_moderate(term.offset) || !is_moderate(term.addend) || term.scale / largest_factor > term.unit)
    return opaque;
  if (term.plus == term.minus) return evaluate(term, 0);
  TimeTerm shape = term;
  shape.plus = shape.minus = 0;
  const std::lock_guard lock(mutex_);
  if (std::ssize(shapes_) == index_mask) return opaque;
  const auto [entry, is_new] = indexes_.try_emplace(shape, std::ssize(shapes_) + 1);
  if (is_new) shapes_.push_back(shape);
  return with_variables(entry->second, term.plus, term.minus);
}

std::int64_t TimeTerms::sum(std::int64_t left, std::int64_t right) {
  if (!is_symbol(left)) std::swap(left, right);
  std::optional<TimeTerm> term = term_of(left);
  if (!term) return opaque;
  if (!is_symbol(right)) {
    if (!is_moderate(right)) return opaque;
    (term->divisor == 1 ? term->offset : term->addend) += right;
    return value_of(*term);
  }
  const std::optional<TimeTerm> other = term_of(right);
  if (!other || term->divisor != 1 || other->divisor != 1 || term->unit != other->unit ||
      term->scale != other->scale || (term->minus != other->plus && term->plus != other->minus))
    return opaque;
  term->minus == other->plus ? term->minus = other->minus : term->plus = other->plus;
  term->offset += other->offset;
  return value_of(*term);
}

std::int64_t TimeTerms::difference(std::int64_t left, std::int64_t right) {
  if (is_symbol(right)) return sum(left, product(right, -1));
  return is_moderate(right) ? sum(left, -right) : opaque;
}

std::int64_t TimeTerms::product(std::int64_t left, std::int64_t right) {
  if (!is_symbol(left)) std::swap(left, right);
  if (right == 0) return 0;
  if (right == 1) return left;
  std::optional<TimeTerm> term = term_of(left);
  if (!term || !is_moderate(right) || term->rounds_down || (term->divisor != 1 && right != -1)) return opaque;
  if (right < 0) std::swap(term->plus, term->minus);
  term->addend = -term->addend;  // Only a term with a divisor has one.
  const bool overflows = __builtin_mul_overflow(term->scale, std::abs(right), &term->scale) ||
                         __builtin_mul_overflow(term->offset, right, &term->offset);
  return overflows ? opaque : value_of(*term);
}

std::int64_t TimeTerms::quotient(std::int64_t symbol, std::int64_t divisor, bool rounds_down) {
  std::optional<TimeTerm> term = term_of(symbol);
  if (!term || divisor <= 0 || !is_moderate(divisor) || term->divisor != 1) return opaque;
  const bool is_reading = term->minus == 0 && term->offset >= 0 && term->unit == TimeTerm::nanosecond &&
                          term->scale == TimeTerm::nanosecond && divisor > TimeTerm::nanosecond;
  if (term->offset % divisor == 0 && term->scale % divisor == 0) {
    term->scale /= divisor;
    term->offset /= divisor;
  } else if (term->offset % divisor == 0 && is_reading) {
    // As a reading of a coarser clock, it can be subtracted from others of that clock.
    *term = {.plus = term->plus, .unit = divisor, .scale = 1, .offset = term->offset / divisor};
  } else {
    term->divisor = divisor;
    term->rounds_down = rounds_down;
  }
  return value_of(*term);
}

std::optional<TimeRange> TimeTerms::range_of(const op::Choose& comparison, std::uint64_t choice) const {
  const std::optional<TimeTerm> term = term_of(comparison.time);
  if (!term) return TimeRange{};
  const std::int64_t first = term->minus == 0 ? 0 : -horizon / term->unit;
  const std::int64_t last = term->plus == 0 ? 0 : horizon / term->unit;
  const auto start_of = [&](std::uint64_t result) {
    if (result == 0 || result == comparison.count) return result == 0 ? first : last + 1;
    return first_where(first, last + 1, [&](std::int64_t difference) {
      const std::int64_t value = evaluate(*term, difference);
      return result == 1 ? value >= comparison.limit : value > comparison.limit;
    });
  };
  const std::int64_t least = start_of(choice);
  const std::int64_t most = start_of(choice + 1) - 1;
  if (least > most) return std::nullopt;
  TimeRange range{term->plus, term->minus, term->unit};
  if (least > first) range.least = least;
  if (most < last) range.most = most;
  return range;
}

}  // namespace verbcheck
