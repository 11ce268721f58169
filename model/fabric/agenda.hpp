// What is due when. Times in the fabric are plain nanoseconds, and rates bytes in a nanosecond.
#pragma once

#include <algorithm>
#include <bit>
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
  bool empty() const { return soon_.empty() && later_.empty(); }
  double next_time() const { return std::min(soon_.first_time(), later_.first_time()); }

  void at(double time, const Alarm& alarm);
  void after(double delay, const Alarm& alarm) { at(now_ + delay, alarm); }
  void ring_next();
  // Nothing may be due before then.
  void skip_to(double time) { now_ = time; }

 private:
  // The bits of the time, which order as the time does, and then the count of alarms set before.
  __extension__ using Key = unsigned __int128;

  struct Entry {
    Key key;
    Alarm alarm;

    double time() const { return std::bit_cast<double>(static_cast<std::uint64_t>(key >> 64)); }
  };

  // The standard heap guesses at every level which child comes first, and is wrong half of the time.
  class Heap {
   public:
    bool empty() const { return size_ == 0; }
    const Entry& first() const { return entries_[1]; }
    double first_time() const { return first().time(); }
    void push(const Entry& entry);
    void pop();

   private:
    static constexpr Key beyond = Key{std::bit_cast<std::uint64_t>(never)} << 64 | ~std::uint64_t{0};

    void rise(std::size_t hole, const Entry& entry);

    std::vector<Entry> entries_{Entry{0}, Entry{beyond}};  // From 1 to `size_`, between two sentinels.
    std::size_t size_ = 0;
  };

  // Most alarms are a short step of a request or a thread, and need not make their way past all transfers.
  Heap soon_;
  Heap later_;
  double now_ = 0;
  std::uint64_t alarms_set_ = 0;
};

}  // namespace verbcheck::model::fabric
