// The event queue of a timed run. In this folder times are nanoseconds, and rates are bytes per nanosecond.
#pragma once

#include <array>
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

class AlarmHandler {
 public:
  AlarmHandler(const AlarmHandler&) = delete;
  AlarmHandler& operator=(const AlarmHandler&) = delete;

  virtual void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) = 0;

 protected:
  AlarmHandler() = default;
  ~AlarmHandler() = default;
};

// A call to make at some time. The handler defines the meaning of the three numbers. They travel in
// registers, since copying an alarm that has just been written stalls the CPU.
struct Alarm {
  AlarmHandler* handler = nullptr;
  std::uint32_t step = 0;
  std::uint32_t owner = 0;
  std::uint64_t item = 0;

  // The handler may overwrite the alarm.
  void ring() const { handler->on_alarm(step, owner, item); }
};

// Most alarms are set with one of a few delays, and those of one delay come in the order of their times. So
// they are kept in a few sorted queues, and only the rest in a heap. Alarms for one time run in an order that
// depends only on how they were set. With a heap alone, tests/bench/fabric takes 7% longer on two hosts,
// and 50% longer on 64.
class EventQueue {
 public:
  EventQueue() { first_times_.fill(never); }

  double now() const { return now_; }
  bool empty() const { return next_time_ == never; }
  double next_time() const { return next_time_; }

  void at(double time, const Alarm& alarm) { add(time, alarm.handler, alarm.step, alarm.owner, alarm.item); }
  void after(double delay, const Alarm& alarm) { at(now_ + delay, alarm); }
  void run_next();
  // Stops early if none is left.
  void run_next(std::uint64_t count);
  // Nothing may be due before then.
  void skip_to(double time) { now_ = time; }

 private:
  static constexpr std::size_t queue_count = 8;
  static constexpr std::size_t far = 0;  // The queue for long delays. The others are near.

  struct Entry {
    double time;
    Alarm alarm;
  };

  void add(double time, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner, std::uint64_t item);
  static void add_to_full(Ring<Entry>& queue, double due, AlarmHandler* handler, std::uint32_t step,
                          std::uint32_t owner, std::uint64_t item);
  void add_to_heap(double due, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner,
                   std::uint64_t item);
  void add_far(double due, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner,
               std::uint64_t item);
  void run_from_heap();
  void find_next_time();

  double now_ = 0;
  double next_time_ = never;
  double first_in_heap_ = never;
  std::array<double, queue_count> first_times_{};
  std::array<double, queue_count + 1> last_times_{};  // The extra 0 stands for the heap.
  std::array<Ring<Entry>, queue_count> queues_;
  std::vector<Entry> heap_;
  bool heap_yields_ = false;  // Its first alarm was set for the time of the one that was already next.
  Alarm at_once_;             // If it has a handler, it was set without a delay when nothing else was due.
};

}  // namespace verbcheck::model::fabric
