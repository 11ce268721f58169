#include "verbcheck/model/fabric/agenda.hpp"

namespace verbcheck::model::fabric {

inline void Agenda::Heap::rise(std::size_t hole, const Entry& entry) {
  for (; entry.key < entries_[hole / 2].key; hole /= 2) entries_[hole] = entries_[hole / 2];
  entries_[hole] = entry;
}

inline void Agenda::Heap::push(const Entry& entry) {
  if (++size_ + 1 == entries_.size()) entries_.push_back({beyond});
  rise(size_, entry);
}

inline void Agenda::Heap::pop() {
  const Entry last = entries_[size_];
  entries_[size_--].key = beyond;
  if (size_ == 0) return;
  std::size_t hole = 1;
  while (2 * hole <= size_) {
    const std::size_t child = 2 * hole + (entries_[2 * hole + 1].key < entries_[2 * hole].key ? 1 : 0);
    entries_[hole] = entries_[child];
    hole = child;
  }
  rise(hole, last);
}

void Agenda::at(double time, const Alarm& alarm) {
  constexpr double horizon = 3000;
  const double due = time > now_ ? time : now_;
  (due < now_ + horizon ? soon_ : later_)
      .push({Key{std::bit_cast<std::uint64_t>(due)} << 64 | alarms_set_++, alarm});
}

void Agenda::ring_next() {
  Heap& heap = soon_.first().key < later_.first().key ? soon_ : later_;
  const Alarm alarm = heap.first().alarm;
  now_ = heap.first_time();
  heap.pop();
  alarm.sleeper->ring(alarm);
}

}  // namespace verbcheck::model::fabric
