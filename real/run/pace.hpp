// When a thread gives way to others, and the random delays that make repeats differ.
#pragma once

#include <random>

#include "real/clock.hpp"

namespace verbcheck::real {

class Pace {
 public:
  enum class Variation : std::uint8_t { none, at_start, throughout };

  // `crowded`: there are more threads than CPUs.
  Pace(std::uint64_t seed, Variation variation, bool crowded);

  void before_start();
  // A thread that spins at one step would use up its delays before the race that follows the wait.
  void before_operation(bool is_same_step) {
    if (delays_left_ > 0 && !(is_same_step && only_looked_)) perhaps_delay();
  }

  // The thread has only looked, and may be spinning.
  void looked() {
    only_looked_ = true;
    if (++looks_ >= looks_before_yield_) yield();
  }
  void acted() {
    only_looked_ = false;
    looks_ = 0;
  }

  std::uint64_t choose(std::uint64_t count) { return random_() % count; }

 private:
  void perhaps_delay();
  void delay();
  void yield();

  std::mt19937_64 random_;
  Variation variation_;
  bool crowded_;
  std::uint32_t delays_left_;
  std::uint32_t looks_before_yield_;
  std::uint32_t looks_ = 0;
  bool only_looked_ = false;
};

}  // namespace verbcheck::real
