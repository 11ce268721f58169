// Symbolic times, with which one search covers every reading of the clock.
//
// A reading is then a variable, and a value that is computed from readings is a symbol: a 64-bit word with a
// reserved upper half, which names a term over at most two variables. Symbols pass through registers, memory
// and messages as other words do. Comparing one is an op::Choose.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

#include "operation.hpp"

namespace verbcheck {

// Names a variable. Number 0 is the start of the execution, and is always 0.
using TimeVariable = std::uint8_t;
inline constexpr TimeVariable time_variable_count = 32;

// The value (scale * (plus - minus) + offset) / divisor + addend, where `scale` and `divisor` are positive.
struct TimeTerm {
  static constexpr std::int64_t nanosecond = 1000;

  TimeVariable plus = 0;
  TimeVariable minus = 0;
  std::int64_t unit = nanosecond;  // The variables count whole units of so many picoseconds.
  std::int64_t scale = nanosecond;
  std::int64_t offset = 0;
  std::int64_t divisor = 1;
  std::int64_t addend = 0;
  bool rounds_down = false;  // Otherwise the division rounds towards 0.

  auto operator<=>(const TimeTerm&) const = default;  // NOLINT(modernize-use-nullptr): misreads the default
};

// The values of plus - minus, in units, for which a comparison has one of its results.
struct TimeRange {
  TimeVariable plus = 0;
  TimeVariable minus = 0;
  std::int64_t unit = TimeTerm::nanosecond;
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
};

// The program does something with a time that symbols cannot follow. The message is the rest of a sentence
// that begins with the step.
class InexactTime : public std::runtime_error {
 public:
  InexactTime(const std::string& deed, Site at) : std::runtime_error(deed), site(at) {}

  Site site;
};

// The table of terms for one search. System threads can share it.
class TimeTerms {
 public:
  // Stands for any value that comes from the clock and is no term, such as a remainder.
  static constexpr std::int64_t opaque = 0x7a9ec10c'00000000;

  static constexpr bool is_symbol(std::int64_t value) { return value >> 32 == opaque >> 32; }
  static constexpr TimeVariable plus_of(std::int64_t symbol) { return symbol >> 27 & 31; }
  static constexpr TimeVariable minus_of(std::int64_t symbol) { return symbol >> 22 & 31; }
  static constexpr std::int64_t with_variables(std::int64_t symbol, TimeVariable plus, TimeVariable minus) {
    return opaque | std::int64_t{plus} << 27 | std::int64_t{minus} << 22 | (symbol & index_mask);
  }

  // Nothing for a plain value, and for an opaque one.
  std::optional<TimeTerm> term_of(std::int64_t value) const;
  // A plain value if the variables cancel.
  std::int64_t value_of(const TimeTerm& term);

  // At least one operand is a symbol. Where the result is no term, it is opaque.
  std::int64_t sum(std::int64_t left, std::int64_t right);
  std::int64_t difference(std::int64_t left, std::int64_t right);
  std::int64_t product(std::int64_t left, std::int64_t right);
  std::int64_t quotient(std::int64_t symbol, std::int64_t divisor, bool rounds_down);

  // Where the comparison has the result `choice`. Nothing if it never has; no bounds if its time is opaque.
  std::optional<TimeRange> range_of(const op::Choose& comparison, std::uint64_t choice) const;

 private:
  static constexpr std::int64_t index_mask = (1 << 22) - 1;

  mutable std::mutex mutex_;
  std::vector<TimeTerm> shapes_;  // Terms without their variables. The index of a symbol counts from 1.
  std::map<TimeTerm, std::int64_t> indexes_;
};

}  // namespace verbcheck
