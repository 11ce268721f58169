// The event queue of a timed run. In this folder times are nanoseconds, and rates are bytes per nanosecond.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "model/device/ring.hpp"

namespace verbcheck::model::fabric {

inline constexpr double never = std::numeric_limits<double>::infinity();

// A profile's 0 means no limit.
constexpr double rate_of(double gigabits_per_second) {
  return gigabits_per_second > 0 ? gigabits_per_second / 8 : never;
}

class AlarmHandler;

// A call to make at some time. The handler defines the meaning of the three numbers.
struct Alarm {
  AlarmHandler* handler = nullptr;
  std::uint32_t step = 0;
  std::uint32_t owner = 0;
  std::uint64_t item = 0;
};

class AlarmHandler {
 public:
  AlarmHandler(const AlarmHandler&) = delete;
  AlarmHandler& operator=(const AlarmHandler&) = delete;

  virtual void on_alarm(const Alarm& alarm) = 0;

 protected:
  AlarmHandler() = default;
  ~AlarmHandler() = default;
};

// Most alarms are set with one of a few short delays, and those of one delay come in the order of their
// times. So they are kept in a few sorted queues, and only the rest in a heap. Alarms for one time run in an
// order that depends only on how they were set. With a heap alone, a stream between two hosts
// (tests/bench/fabric) takes about 10% longer.
class EventQueue {
 public:
  EventQueue() { first_times_.fill(no_time); }

  double now() const { return now_; }
  bool empty() const { return next_time_ == no_time; }
  double next_time() const { return std::bit_cast<double>(next_time_); }

  void at(double time, const Alarm& alarm) { add(time, alarm.handler, alarm.step, alarm.owner, alarm.item); }
  void after(double delay, const Alarm& alarm) { at(now_ + delay, alarm); }
  void run_next();
  // Nothing may be due before then.
  void skip_to(double time) { now_ = time; }

 private:
  // Times are never negative, so their bits order as they do, and integers can be picked without a branch.
  using Time = std::uint64_t;

  static constexpr Time no_time = std::bit_cast<Time>(never);
  static constexpr std::size_t queue_count = 7;
  static constexpr std::size_t in_heap = queue_count;

  struct Entry {
    Time time;
    Alarm alarm;
  };

  // The parts of an alarm come in registers. Copying one that has just been written stalls the CPU.
  void add(double time, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner, std::uint64_t item);
  void note_first(std::size_t source, Time due);
  static void add_to_full(Ring<Entry>& queue, Time due, AlarmHandler* handler, std::uint32_t step,
                          std::uint32_t owner, std::uint64_t item);
  void add_to_heap(Time due, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner,
                   std::uint64_t item);
  void pop_heap();

  std::array<Ring<Entry>, queue_count> queues_;
  std::array<Time, queue_count> last_times_{};
  std::array<Time, queue_count + 1> first_times_{};  // Of each queue, and of the heap.
  std::vector<Entry> heap_;
  std::size_t next_source_ = 0;
  Time next_time_ = no_time;
  double now_ = 0;
};

}  // namespace verbcheck::model::fabric
