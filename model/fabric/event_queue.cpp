#include "model/fabric/event_queue.hpp"

#include <algorithm>

namespace verbcheck::model::fabric {
namespace {

// An alarm further off would close its queue to others for too long.
constexpr double longest_queued_delay = 3000;

constexpr auto rings_later = [](const auto& a, const auto& b) { return a.time > b.time; };

}  // namespace

inline void EventQueue::note_first(std::size_t source, Time due) {
  if (due >= first_times_[source]) return;
  first_times_[source] = due;
  if (due >= next_time_) return;
  next_time_ = due;
  next_source_ = source;
}

void EventQueue::add(double time, AlarmHandler* handler, std::uint32_t step, std::uint32_t owner,
                     std::uint64_t item) {
  const auto due = std::bit_cast<Time>(std::max(now_, time));
  if (time >= now_ + longest_queued_delay || last_times_.back() > due)
    return add_to_heap(due, handler, step, owner, item);

  // The last times fall from one queue to the next, so a binary search finds the first that it fits.
  static_assert(queue_count == 7);
  std::size_t source = last_times_[3] > due ? 4 : 0;
  source += last_times_[source + 1] > due ? 2 : 0;
  source += last_times_[source] > due ? 1 : 0;
  last_times_[source] = due;
  note_first(source, due);
  Ring<Entry>& queue = queues_[source];
  if (!queue.has_room()) return add_to_full(queue, due, handler, step, owner, item);
  queue.push_back() = {due, {handler, step, owner, item}};
}

// Apart, so that `add` calls nothing and saves no registers.
[[gnu::noinline]] void EventQueue::add_to_full(Ring<Entry>& queue, Time due, AlarmHandler* handler,
                                               std::uint32_t step, std::uint32_t owner, std::uint64_t item) {
  queue.push_back() = {due, {handler, step, owner, item}};
}

[[gnu::noinline]] void EventQueue::add_to_heap(Time due, AlarmHandler* handler, std::uint32_t step,
                                               std::uint32_t owner, std::uint64_t item) {
  heap_.emplace_back() = {due, {handler, step, owner, item}};
  if (heap_.size() > 1) std::push_heap(heap_.begin(), heap_.end(), rings_later);
  note_first(in_heap, due);
}

void EventQueue::pop_heap() {
  std::pop_heap(heap_.begin(), heap_.end(), rings_later);
  heap_.pop_back();
  first_times_[in_heap] = heap_.empty() ? no_time : heap_.front().time;
}

void EventQueue::run_next() {
  now_ = next_time();
  const std::size_t taken = next_source_;
  const Alarm alarm = (taken == in_heap ? heap_.front() : queues_[taken].front()).alarm;
  if (taken == in_heap) {
    pop_heap();
  } else {
    Ring<Entry>& queue = queues_[taken];
    queue.pop_front();
    first_times_[taken] = queue.empty() ? no_time : queue.front().time;
  }

  // The heap wins a tie, so that transfers which end together do so before links are shared out again.
  Time first = first_times_[in_heap];
  std::size_t source = in_heap;
  // A queue takes only what is due before the last of all those ahead of it, so the empty ones come last.
  for (std::size_t i = 0; i < queue_count && first_times_[i] != no_time; ++i) {
    source = first_times_[i] < first ? i : source;
    first = std::min(first_times_[i], first);
  }
  next_source_ = source;
  next_time_ = first;
  alarm.handler->on_alarm(alarm);
}

}  // namespace verbcheck::model::fabric
