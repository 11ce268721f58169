// The clock of an execution whose readings are variables; see transport/time_terms.hpp. It keeps what the
// comparisons so far say of those variables.
#pragma once

#include <array>

#include "model/device/fingerprint.hpp"
#include "model/host/zone.hpp"
#include "transport/program.hpp"
#include "transport/time_terms.hpp"

namespace verbcheck::model {

// What a search keeps of times. It cannot change during a search.
struct ClockPrecision {
  std::int64_t unit = TimeTerm::nanosecond;  // Of the variables, in picoseconds.
  std::int64_t longest = 0;                  // These two are as for Zone::widen, in units.
  std::int64_t latest = -1;
  bool keeps_outcomes = false;  // Otherwise Execution::finish observes nothing.
};

// The search must start again with this precision.
struct NeedsPrecision : std::exception {
  explicit NeedsPrecision(const ClockPrecision& wanted) : precision(wanted) {}

  ClockPrecision precision;
};

// All that one execution asks of its readings.
class ReadingLog {
 public:
  void read(TimeVariable variable);
  void add(TimeVariable variable, std::int64_t amount) { sources_[variable].added += amount; }
  void constrain(TimeVariable plus, TimeVariable minus, std::int64_t limit);
  std::size_t size() const { return bounds_.size(); }
  void cut_to(std::size_t size) { bounds_.resize(size); }

  // The earliest readings that meet all bounds, in units and in the order in which they were made.
  std::optional<std::vector<std::int64_t>> solve() const;

 private:
  // Readings count from 1; number 0 is the start.
  struct Bound {
    std::size_t plus = 0;
    std::size_t minus = 0;
    std::int64_t limit = 0;
  };
  struct Source {
    std::size_t reading = 0;
    std::int64_t added = 0;
  };

  std::vector<Bound> bounds_;
  std::array<Source, time_variable_count> sources_{};
  std::size_t reading_count_ = 0;
};

// Its functions throw NeedsPrecision, and InexactTime without a site.
class SymbolicClock {
 public:
  // `terms` and `log` must outlive the clock and its copies.
  SymbolicClock(TimeTerms& terms, const ClockPrecision& precision, ReadingLog* log = nullptr);

  bool allows(const op::Choose& comparison, std::uint64_t choice) const;
  // The choice must be allowed.
  void choose(const op::Choose& comparison, std::uint64_t choice);
  // Whether two different words, at least one of them a symbol, can stand for the same value.
  bool may_be_equal(std::int64_t one, std::int64_t other) const;

  // Returns the symbol for a new reading. `elsewhere` describes the whole state but the reader's registers,
  // and so shows which variables are in use.
  std::int64_t read(ThreadState& reader, std::span<const std::uint64_t> elsewhere);

  bool keeps_outcomes() const { return precision_.keeps_outcomes; }
  // The outcomes depend on times in a way that one outcome for each end cannot show.
  void give_up_outcomes() const;
  ReadingLog* log() const { return log_; }

  // It must come last: it also renames the variables of all symbols in `print`, in the order of appearance.
  void describe(Fingerprint& print) const;

 private:
  std::optional<TimeRange> range_of(const op::Choose& comparison, std::uint64_t choice) const;
  TimeRange in_own_unit(TimeRange range) const;
  void require(std::int64_t ClockPrecision::*limit, std::int64_t amount) const;
  void constrain(TimeVariable plus, TimeVariable minus, std::int64_t limit);
  void absorb_offset(TimeVariable variable, ThreadState& holder);

  TimeTerms* terms_;
  ClockPrecision precision_;
  ReadingLog* log_;
  Zone zone_;
};

}  // namespace verbcheck::model
