#include "model/fabric/throughput.hpp"

#include <algorithm>
#include <cmath>

namespace verbcheck::model::fabric {

void ThroughputMeter::add_rate(double now, double change) {
  if (now > time_) advance(now);
  const double rate = rate_ + change;
  rate_ = rate > 1e-9 * rate_ ? rate : 0;  // Rounding must not go on sending after the last flow.
}

void ThroughputMeter::advance(double now) {
  for (; now > interval_ * most_intervals; interval_ *= 2) {
    for (std::size_t i = 0; i < most_intervals; ++i)
      bytes_[i] = 2 * i < most_intervals ? bytes_[2 * i] + bytes_[2 * i + 1] : 0;
  }
  while (rate_ > 0 && time_ < now) {
    const auto index = static_cast<std::size_t>(time_ / interval_);
    const double end = std::min(now, static_cast<double>(index + 1) * interval_);
    bytes_[index] += rate_ * (end - time_);
    time_ = end;
  }
  time_ = now;
}

Throughput ThroughputMeter::until(double end) const {
  if (!std::isfinite(end)) return {};
  ThroughputMeter meter = *this;
  meter.add_rate(end, 0);
  Throughput throughput{Nanoseconds{meter.interval_}};
  for (std::size_t i = 0; i < most_intervals; ++i) {
    const double length = std::min(meter.interval_, end - static_cast<double>(i) * meter.interval_);
    if (length > 0) throughput.gigabits_per_second.push_back(8 * meter.bytes_[i] / length);
  }
  return throughput;
}

}  // namespace verbcheck::model::fabric
