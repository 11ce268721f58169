#include "verbcheck/model/fabric/agenda.hpp"

#include <algorithm>

namespace verbcheck::model::fabric {
namespace {

constexpr auto later = [](const auto& a, const auto& b) { return b.precedes(a); };

}  // namespace

void Agenda::at(double time, const Alarm& alarm) {
  heap_.push_back({std::max(time, now_), next_order_++, alarm});
  std::push_heap(heap_.begin(), heap_.end(), later);
}

void Agenda::ring_next() {
  const Alarm alarm = heap_.front().alarm;
  now_ = heap_.front().time;
  std::pop_heap(heap_.begin(), heap_.end(), later);
  heap_.pop_back();
  alarm.sleeper->ring(alarm);
}

}  // namespace verbcheck::model::fabric
