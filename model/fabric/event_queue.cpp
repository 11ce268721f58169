#include "model/fabric/event_queue.hpp"

#include <algorithm>

namespace verbcheck::model::fabric {
namespace {

// An alarm further off would close its queue to others for too long.
constexpr double longest_near_delay = 3000;
// A heap of this size is as quick as the far queue.
constexpr std::size_t small_heap = 64;
// How many alarms of the far queue a new one may pass.
constexpr std::size_t most_passed = 32;

constexpr auto rings_later = [](const auto& a, const auto& b) { return a.time > b.time; };

}  // namespace

// What it seldom needs is kept apart, so that it saves no registers.
[[gnu::noinline]] void EventQueue::add(double time, AlarmHandler* handler, std::uint32_t step,
                                       std::uint32_t owner, std::uint64_t item) {
  const double due = std::max(now_, time);
  if (time <= now_ && next_time_ > now_ && last_times_[queue_count - 1] <= now_) {
    at_once_ = {handler, step, owner, item};
    next_time_ = now_;
    return;
  }
  next_time_ = std::min(next_time_, due);
  if (due >= now_ + longest_near_delay) return add_far(due, handler, step, owner, item);

  // The last times fall from one near queue to the next.
  std::size_t source = far + 1;
  while (last_times_[source] > due) ++source;
  if (source == queue_count) return add_to_heap(due, handler, step, owner, item);

  last_times_[source] = due;
  first_times_[source] = std::min(first_times_[source], due);
  Ring<Entry>& queue = queues_[source];
  if (!queue.has_room()) return add_to_full(queue, due, handler, step, owner, item);
  queue.push_back() = {due, {handler, step, owner, item}};
}

[[gnu::noinline]] void EventQueue::add_to_full(Ring<Entry>& queue, double due, AlarmHandler* handler,
                                               std::uint32_t step, std::uint32_t owner, std::uint64_t item) {
  queue.push_back() = {due, {handler, step, owner, item}};
}

// Transfers of about one size end in about the order in which they began.
[[gnu::noinline]] void EventQueue::add_far(double due, AlarmHandler* handler, std::uint32_t step,
                                           std::uint32_t owner, std::uint64_t item) {
  Ring<Entry>& queue = queues_[far];
  std::uint64_t place = queue.next_number();
  const bool is_early = queue.size() >= most_passed && queue[place - most_passed].time > due;
  if (is_early || (queue.empty() && heap_.size() < small_heap))
    return add_to_heap(due, handler, step, owner, item);

  queue.push_back();
  for (; place > queue.first_number() && queue[place - 1].time > due; --place)
    queue[place] = queue[place - 1];
  queue[place] = {due, {handler, step, owner, item}};
  first_times_[far] = std::min(first_times_[far], due);
}

[[gnu::noinline]] void EventQueue::add_to_heap(double due, AlarmHandler* handler, std::uint32_t step,
                                               std::uint32_t owner, std::uint64_t item) {
  heap_.emplace_back() = {due, {handler, step, owner, item}};
  if (heap_.size() > 1) std::push_heap(heap_.begin(), heap_.end(), rings_later);
  if (due >= first_in_heap_) return;
  first_in_heap_ = due;
  heap_yields_ = due == std::ranges::min(first_times_);
}

// In pairs, so that the CPU need not wait for one comparison after another.
inline void EventQueue::find_next_time() {
  static_assert(queue_count == 8);
  heap_yields_ = false;
  const auto pair = [&](std::size_t i) { return std::min(first_times_[i], first_times_[i + 1]); };
  next_time_ = std::min(std::min(std::min(pair(0), pair(2)), std::min(pair(4), pair(6))), first_in_heap_);
}

[[gnu::noinline]] void EventQueue::run_from_heap() {
  const Alarm alarm = heap_.front().alarm;
  std::pop_heap(heap_.begin(), heap_.end(), rings_later);
  heap_.pop_back();
  first_in_heap_ = heap_.empty() ? never : heap_.front().time;
  find_next_time();
  alarm.ring();
}

// The heap and the far queue win a tie, so that transfers which end together do so before links are shared
// out again.
void EventQueue::run_next() {
  if (AlarmHandler* handler = at_once_.handler) {
    at_once_.handler = nullptr;
    find_next_time();
    return handler->on_alarm(at_once_.step, at_once_.owner, at_once_.item);
  }
  now_ = next_time_;
  if (first_in_heap_ <= now_ && !heap_yields_) return run_from_heap();
  std::size_t source = 0;
#pragma GCC unroll 8
  for (; source < queue_count - 1; ++source) {
    if (first_times_[source] <= now_) break;
  }
  Ring<Entry>& queue = queues_[source];
  const Alarm& alarm = queue.front().alarm;
  queue.pop_front();
  first_times_[source] = queue.empty() ? never : queue.front().time;
  find_next_time();
  alarm.ring();
}

[[gnu::flatten]] void EventQueue::run_next(std::uint64_t count) {
  for (; count > 0 && !empty(); --count) run_next();
}

}  // namespace verbcheck::model::fabric
