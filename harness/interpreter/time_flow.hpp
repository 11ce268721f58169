// Where the readings of the clock go in a scenario's code. A search needs this to tell which times a thread
// can tell apart.
#pragma once

#include <set>

#include "harness/interpreter/code.hpp"

namespace verbcheck::harness {

inline constexpr std::int64_t unbounded = INT64_MAX;

// What a register can hold at some position.
struct TimeFact {
  enum class Kind : std::uint8_t {
    plain,     // It does not come from the clock.
    instant,   // A reading, plus or minus plain values.
    interval,  // The difference of two instants, likewise.
    other,     // Anything else that comes from the clock.
  };

  Kind kind = Kind::plain;
  std::uint8_t sums = 0;   // How many additions went into it, up to a limit that stands for any number.
  std::int64_t bound = 0;  // On the size of the plain part.

  bool operator==(const TimeFact&) const = default;
};

// What holds for all threads together. Times are in picoseconds.
struct TimeUses {
  std::int64_t longest = 0;          // No comparison tells two intervals apart that are both longer.
  std::set<std::int64_t> constants;  // That are added to a time, or compared with one.
  bool compares_with_start = false;
  bool accumulates = false;  // A loop adds to a time, so no interval is too long to matter.
  // A time is stored, sent, observed, or used in another way than in sums and comparisons.
  bool leaks = false;
};

// Whether it reads the clock and uses the value.
bool keeps_a_reading(const Routine& routine);

class TimeFlow {
 public:
  // Adds what the routine does to `uses`.
  TimeFlow(const Routine& routine, TimeUses& uses);

  // By register. Empty where no register holds a time.
  std::span<const TimeFact> facts_at(std::uint32_t position) const {
    return position < facts_.size() ? facts_[position] : std::span<const TimeFact>{};
  }
  // Whether the operation there takes a time out of the thread.
  bool leaks_at(std::uint32_t position) const { return position < leaks_.size() && leaks_[position]; }

 private:
  class Analysis;

  std::vector<std::vector<TimeFact>> facts_;
  std::vector<bool> leaks_;
};

inline bool is_dead(const Routine& routine, std::uint32_t position, std::size_t index) {
  return (routine.dead[position * routine.mask_words() + index / 64] >> (index % 64) & 1) != 0;
}

}  // namespace verbcheck::harness
