#pragma once

#include <chrono>

#include "transport/ids.hpp"

namespace verbcheck::real {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

inline Instant from_now(Nanoseconds time) {
  const Nanoseconds longest = std::chrono::years(100);  // The clock's own range is not much more.
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(time < longest ? time : longest);
}

}  // namespace verbcheck::real
