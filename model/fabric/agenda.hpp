// What is due when. Times in the fabric are plain nanoseconds, and rates bytes in a nanosecond.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

namespace verbcheck::model::fabric {

inline constexpr double never = std::numeric_limits<double>::infinity();

// A profile's 0 means no limit.
constexpr double rate_of(double gigabits_per_second) {
  return gigabits_per_second > 0 ? gigabits_per_second / 8 : never;
}

class Sleeper;

// The three numbers mean what the sleeper likes.
struct Alarm {
  Sleeper* sleeper = nullptr;
  std::uint32_t step = 0;
  std::uint32_t owner = 0;
  std::uint64_t item = 0;
};

class Sleeper {
 public:
  Sleeper(const Sleeper&) = delete;
  Sleeper& operator=(const Sleeper&) = delete;

  virtual void ring(const Alarm& alarm) = 0;

 protected:
  Sleeper() = default;
  ~Sleeper() = default;
};

// Alarms for one time ring in the order in which they were set.
class Agenda {
 public:
  double now() const { return now_; }
  bool empty() const { return heap_.empty(); }
  double next_time() const { return heap_.empty() ? never : heap_.front().time; }

  void at(double time, const Alarm& alarm);
  void after(double delay, const Alarm& alarm) { at(now_ + delay, alarm); }
  void ring_next();
  // Nothing may be due before then.
  void skip_to(double time) { now_ = time; }

 private:
  struct Entry {
    double time;
    std::uint64_t order;
    Alarm alarm;

    bool precedes(const Entry& other) const {
      return time < other.time || (time == other.time && order < other.order);
    }
  };

  std::vector<Entry> heap_;
  double now_ = 0;
  std::uint64_t next_order_ = 0;
};

}  // namespace verbcheck::model::fabric
