#include "verbcheck/model/fabric/agenda.hpp"

#include <algorithm>
#include <bit>

namespace verbcheck::model::fabric {
namespace {

// An alarm further off would close its queue to others for too long.
constexpr double longest_queued_delay = 3000;

constexpr auto rings_later = [](const auto& a, const auto& b) { return a.time > b.time; };

}  // namespace

void Agenda::at(double time, const Alarm& alarm) {
  const double due = std::max(time, now_);
  std::size_t source = in_heap;
  if (due < now_ + longest_queued_delay) {
    // The last times fall from one queue to the next, so this counts up to the first that it fits.
    source = 0;
#pragma GCC unroll 8
    for (const double last : last_times_) source += last > due ? 1 : 0;
  }
  if (source == in_heap) {
    heap_.push_back({due, alarm});
    std::push_heap(heap_.begin(), heap_.end(), rings_later);
  } else {
    queues_[source].push_back() = {due, alarm};
    last_times_[source] = due;
  }
  first_times_[source] = std::min(first_times_[source], due);
  if (due < next_time_) {
    next_time_ = due;
    next_source_ = source;
  }
}

Alarm Agenda::take_from_heap() {
  std::pop_heap(heap_.begin(), heap_.end(), rings_later);
  const Alarm alarm = heap_.back().alarm;
  heap_.pop_back();
  first_times_[in_heap] = heap_.empty() ? never : heap_.front().time;
  return alarm;
}

void Agenda::ring_next() {
  now_ = next_time_;
  Alarm alarm;
  if (next_source_ == in_heap) {
    alarm = take_from_heap();
  } else {
    Ring<Entry>& queue = queues_[next_source_];
    alarm = queue.front().alarm;
    queue.pop_front();
    first_times_[next_source_] = queue.empty() ? never : queue.front().time;
  }

  // Times are never negative, so their bits order as they do, and integers can be picked without a branch.
  // The heap wins a tie, so that transfers which end together do so before links are shared out again.
  std::uint64_t first = std::bit_cast<std::uint64_t>(first_times_[in_heap]);
  std::size_t source = in_heap;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < queue_count; ++i) {
    const auto time = std::bit_cast<std::uint64_t>(first_times_[i]);
    source = time < first ? i : source;
    first = std::min(time, first);
  }
  next_source_ = source;
  next_time_ = first_times_[source];
  alarm.sleeper->ring(alarm);
}

}  // namespace verbcheck::model::fabric
