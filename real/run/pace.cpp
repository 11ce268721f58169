#include "real/run/pace.hpp"

#include <thread>

namespace verbcheck::real {
namespace {

// Few enough to leave a long run as it is.
constexpr std::uint32_t most_delays = 16;

// Delays are spread evenly over the powers of two up to 262 us: a race between two CPUs is tens of
// nanoseconds wide, and one with a software device a hundred microseconds.
constexpr std::uint64_t delay_scales = 19;

}  // namespace

Pace::Pace(std::uint64_t seed, Variation variation, bool crowded)
    : random_(seed),
      variation_(variation),
      crowded_(crowded),
      delays_left_(variation == Variation::throughout ? most_delays : 0),
      // With a CPU to itself, it still makes room now and then for the kernel's share of a software device.
      looks_before_yield_(crowded ? 16 : 4096) {}

void Pace::before_start() {
  if (variation_ != Variation::none) delay();
}

[[gnu::noinline]] void Pace::perhaps_delay() {
  if (choose(4) != 0) return;
  --delays_left_;
  delay();
}

void Pace::delay() {
  const Instant end =
      Clock::now() + std::chrono::nanoseconds(choose(std::uint64_t{1} << choose(delay_scales)));
  while (Clock::now() < end) {
    if (crowded_) yield();
  }
}

void Pace::yield() {
  looks_ = 0;
  std::this_thread::yield();
}

}  // namespace verbcheck::real
