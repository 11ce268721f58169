#include "model/host/symbolic_clock.hpp"

#include <bitset>
#include <utility>

namespace verbcheck::model {
namespace {

// No symbol names this variable. It is the latest reading.
constexpr TimeVariable latest_reading = 1;
constexpr TimeVariable first_free_variable = 2;

using Variables = std::bitset<time_variable_count>;

template <class Words>
Variables variables_in(const Words& words) {
  Variables used;
  for (const auto word : words) {
    const auto value = static_cast<std::int64_t>(word);
    if (TimeTerms::is_symbol(value)) used.set(TimeTerms::plus_of(value)).set(TimeTerms::minus_of(value));
  }
  return used;
}

}  // namespace

void ReadingLog::read(TimeVariable variable) {
  bounds_.push_back({reading_count_, reading_count_ + 1, 0});
  sources_[variable] = {++reading_count_, 0};
}

void ReadingLog::constrain(TimeVariable plus, TimeVariable minus, std::int64_t limit) {
  bounds_.push_back({sources_[plus].reading, sources_[minus].reading,
                     limit - sources_[plus].added + sources_[minus].added});
}

// Bellman-Ford. Most bounds come in the order of the readings, so a few rounds are enough.
std::optional<std::vector<std::int64_t>> ReadingLog::solve() const {
  constexpr std::size_t most_rounds = 500;
  std::vector<std::int64_t> readings(reading_count_ + 1);
  for (std::size_t round = 0; round < most_rounds && readings.front() == 0; ++round) {
    bool has_changed = false;
    for (const auto& [plus, minus, limit] : bounds_) {
      if (readings[plus] - readings[minus] <= limit) continue;
      if (__builtin_sub_overflow(readings[plus], limit, &readings[minus])) return std::nullopt;
      has_changed = true;
    }
    if (!has_changed) return std::vector(readings.begin() + 1, readings.end());
  }
  return std::nullopt;
}

SymbolicClock::SymbolicClock(TimeTerms& terms, const ClockPrecision& precision, ReadingLog* log)
    : terms_(&terms), precision_(precision), log_(log) {
  zone_.assign(latest_reading, 0);
}

// ---- Comparisons

// Twice the amount leaves room for one offset that `absorb_offset` has moved into a variable.
void SymbolicClock::require(std::int64_t ClockPrecision::*limit, std::int64_t amount) const {
  if (2 * std::abs(amount) <= precision_.*limit) return;
  ClockPrecision wanted = precision_;
  wanted.*limit = 2 * std::abs(amount) + 2;
  throw NeedsPrecision(wanted);
}

// A bound on one reading can be put in another unit. A bound on the difference of two cannot.
TimeRange SymbolicClock::in_own_unit(TimeRange range) const {
  if (range.unit == precision_.unit || (!range.least && !range.most)) return range;
  const bool is_finest = precision_.unit == TimeTerm::nanosecond;
  if (range.minus != 0 && is_finest)
    throw NeedsPrecision({.unit = range.unit, .keeps_outcomes = precision_.keeps_outcomes});
  const auto first_unit_from = [&](std::int64_t count) {
    const std::int64_t picoseconds = count * range.unit;
    if (range.minus != 0 || (!is_finest && picoseconds % precision_.unit != 0))
      throw InexactTime("compares times in another unit than other steps do", Site::none);
    return (picoseconds + precision_.unit - 1) / precision_.unit;
  };
  if (range.least) range.least = first_unit_from(*range.least);
  if (range.most) range.most = first_unit_from(*range.most + 1) - 1;
  return range;
}

std::optional<TimeRange> SymbolicClock::range_of(const op::Choose& comparison, std::uint64_t choice) const {
  std::optional<TimeRange> range = terms_->range_of(comparison, choice);
  if (!range) return range;
  if (range->plus == 0) {
    const auto negated = [](std::optional<std::int64_t> bound) { return bound ? -*bound : bound; };
    range = TimeRange{range->minus, 0, range->unit, negated(range->most), negated(range->least)};
  }
  range = in_own_unit(*range);
  for (const std::optional<std::int64_t> bound : {range->least, range->most}) {
    if (bound) require(range->minus == 0 ? &ClockPrecision::latest : &ClockPrecision::longest, *bound);
  }
  return range;
}

bool SymbolicClock::allows(const op::Choose& comparison, std::uint64_t choice) const {
  const std::optional<TimeRange> range = range_of(comparison, choice);
  return range && (!range->most || zone_.admits(range->plus, range->minus, *range->most)) &&
         (!range->least || zone_.admits(range->minus, range->plus, -*range->least));
}

void SymbolicClock::constrain(TimeVariable plus, TimeVariable minus, std::int64_t limit) {
  zone_.constrain(plus, minus, limit);
  if (log_ != nullptr) log_->constrain(plus, minus, limit);
}

void SymbolicClock::choose(const op::Choose& comparison, std::uint64_t choice) {
  // Both results are tried for an opaque time, although one of them may be impossible.
  if (!terms_->term_of(comparison.time)) return give_up_outcomes();
  const TimeRange range = range_of(comparison, choice).value_or(TimeRange{});
  if (range.most) constrain(range.plus, range.minus, *range.most);
  if (range.least) constrain(range.minus, range.plus, -*range.least);
  zone_.widen(precision_.longest, precision_.latest);
}

bool SymbolicClock::may_be_equal(std::int64_t one, std::int64_t other) const {
  const std::int64_t difference = terms_->difference(one, other);
  return TimeTerms::is_symbol(difference) ? allows({.count = 3, .time = difference}, 1) : difference == 0;
}

void SymbolicClock::give_up_outcomes() const {
  ClockPrecision wanted = precision_;
  if (std::exchange(wanted.keeps_outcomes, false)) throw NeedsPrecision(wanted);
}

// ---- Readings

// A loop such as `due = due + period` would make a new term on every pass. So the variable grows instead.
void SymbolicClock::absorb_offset(TimeVariable variable, ThreadState& holder) {
  std::vector<std::pair<std::int64_t*, TimeTerm>> uses;
  std::optional<std::int64_t> amount;
  for (std::int64_t& value : holder.values) {
    const std::optional<TimeTerm> term = terms_->term_of(value);
    if (!term || (term->plus != variable && term->minus != variable)) continue;
    if (term->unit != precision_.unit) return;
    if (term->minus == 0) amount = std::min(amount.value_or(INT64_MAX), term->offset / term->scale);
    uses.emplace_back(&value, *term);
  }
  if (!amount || *amount <= 0 || *amount > INT64_MAX / 64 / precision_.unit) return;
  require(&ClockPrecision::longest, *amount);
  for (auto& [value, term] : uses) {
    term.offset += term.scale * (term.plus == variable ? -*amount : *amount);
    *value = terms_->value_of(term);
  }
  zone_.add(variable, *amount);
  if (log_ != nullptr) log_->add(variable, *amount);
}

std::int64_t SymbolicClock::read(ThreadState& reader, std::span<const std::uint64_t> elsewhere) {
  const Variables shared = variables_in(elsewhere);
  const Variables own = variables_in(reader.values);
  std::optional<TimeVariable> fresh;
  for (TimeVariable variable = first_free_variable; variable < time_variable_count; ++variable) {
    if (shared[variable]) continue;
    own[variable] ? absorb_offset(variable, reader) : void(fresh = fresh.value_or(variable));
  }
  if (!fresh) throw InexactTime("reads the clock while 30 earlier readings are in use", Site::none);

  zone_.release(*fresh);
  zone_.constrain(latest_reading, *fresh, 0);
  zone_.assign(latest_reading, *fresh);
  zone_.widen(precision_.longest, precision_.latest);
  if (log_ != nullptr) log_->read(*fresh);
  return terms_->value_of({.plus = *fresh});
}

void SymbolicClock::describe(Fingerprint& print) const {
  InlineList<TimeVariable, 8> in_use{0, latest_reading};
  const auto renamed = [&](TimeVariable variable) {
    const auto place = static_cast<TimeVariable>(std::ranges::find(in_use, variable) - in_use.begin());
    if (place == in_use.size()) in_use.push_back(variable);
    return place;
  };
  for (std::uint64_t& word : print.words()) {
    const auto value = static_cast<std::int64_t>(word);
    if (!terms_->term_of(value)) continue;
    const TimeVariable plus = renamed(TimeTerms::plus_of(value));
    word = TimeTerms::with_variables(value, plus, renamed(TimeTerms::minus_of(value)));
  }
  for (const TimeVariable plus : in_use) {
    for (const TimeVariable minus : in_use) print.add(zone_.most(plus, minus));
  }
}

}  // namespace verbcheck::model
