// Turns passes through measured regions into latency, bandwidth and message rate, alike on every backend.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "layout.hpp"
#include "operation.hpp"

namespace verbcheck {

// One thread's counted passes through one region.
struct MeasureTally {
  std::uint64_t passes = 0;
  ByteCount bytes = 0;
  std::uint64_t messages = 0;
  Nanoseconds time{};   // Spent inside the region.
  Nanoseconds first{};  // When the first pass began.
  Nanoseconds last{};   // When the last one ended.
  Nanoseconds latency_sum{};
  Nanoseconds latency_min{};
  Nanoseconds latency_max{};
  // For percentiles, the latency of one pass from every `stride`; thinned so that memory stays bounded.
  std::vector<Nanoseconds> latencies;
  std::uint64_t stride = 1;
};

// One for each thread.
class MeasureRecorder {
 public:
  explicit MeasureRecorder(std::size_t measure_count) : regions_(measure_count), tallies_(measure_count) {}

  void posted(ByteCount payload) {
    ++requests_;
    bytes_ += payload;
  }
  void begin(MeasureId measure, Nanoseconds now);
  void end(const op::EndMeasure& end, Nanoseconds now);

  std::uint64_t requests() const { return requests_; }
  const std::vector<MeasureTally>& tallies() const { return tallies_; }

 private:
  struct Region {
    Nanoseconds began{};
    std::uint64_t requests_before = 0;
    ByteCount bytes_before = 0;
    std::uint64_t passes_seen = 0;
  };

  std::uint64_t requests_ = 0;
  ByteCount bytes_ = 0;
  std::vector<Region> regions_;
  std::vector<MeasureTally> tallies_;
};

struct Measure {
  std::string name;
  std::uint64_t passes = 0;
  ByteCount bytes = 0;
  std::uint64_t messages = 0;
  Nanoseconds time{};  // While any thread was inside; rates are over this.
  Nanoseconds latency_mean{};
  Nanoseconds latency_min{};
  Nanoseconds latency_p50{};
  Nanoseconds latency_p90{};
  Nanoseconds latency_p99{};
  Nanoseconds latency_max{};
  std::vector<Nanoseconds> percentiles;  // Of the latency, from 0 to 100. A member has none.
  std::vector<Measure> members;          // If several threads made passes: each one's, under its name.

  double gigabits_per_second() const;
  double messages_per_second() const;
};

// A thread has one for each repeat of the run.
using TalliesByThread = std::map<ThreadId, std::vector<MeasureTally>>;

// Joins the tallies of all threads for one region. Their clocks must have a common origin; for repeats of a
// run, that means one run after the other.
Measure summarize(std::string name, const TalliesByThread& tallies, const std::vector<ThreadInfo>& threads);

}  // namespace verbcheck
