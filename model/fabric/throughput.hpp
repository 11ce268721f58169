// Keeps how many bytes were sent when, in a bounded number of equal intervals.
#pragma once

#include "model/fabric/usage.hpp"

namespace verbcheck::model::fabric {

class ThroughputMeter {
 public:
  // From `now` on, this many more bytes are sent in each nanosecond.
  void add_rate(double now, double change);
  Throughput until(double end) const;

 private:
  static constexpr std::size_t most_intervals = 256;

  void advance(double now);

  std::vector<double> bytes_ = std::vector<double>(most_intervals);
  double interval_ = 1;  // A power of two. It doubles whenever the run outgrows the intervals.
  double time_ = 0;
  double rate_ = 0;
};

}  // namespace verbcheck::model::fabric
