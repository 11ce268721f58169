#include "model/fabric/busy_times.hpp"

#include <algorithm>

namespace verbcheck::model::fabric {

ResourceId BusyTimes::add_resource(Limiter kind, std::string name) {
  names_.emplace_back(kind, std::move(name));
  busy_.push_back(0);
  queue_delays_.push_back(0);
  return id_at<ResourceId>(busy_.size() - 1);
}

void BusyTimes::note_queue_delay(ResourceId resource, double delay) {
  queue_delays_[index_of(resource)] = std::max(queue_delays_[index_of(resource)], delay);
}

void BusyTimes::rename(ResourceId resource, Limiter kind, std::string name) {
  names_[index_of(resource)] = {kind, std::move(name)};
}

void BusyTimes::restart(double now) {
  std::fill(busy_.begin(), busy_.end(), 0);
  std::fill(queue_delays_.begin(), queue_delays_.end(), 0);
  since_ = now;
}

std::vector<ResourceUse> BusyTimes::report(double now) const {
  std::vector<std::pair<double, std::size_t>> order;
  for (std::size_t i = 0; i < busy_.size(); ++i) {
    if (busy_[i] > 0) order.emplace_back(-busy_[i], i);
  }
  std::sort(order.begin(), order.end());

  std::vector<ResourceUse> uses;
  for (const auto& entry : order) {
    const std::size_t i = entry.second;
    // Work that began before a restart is counted whole, so the sum can be a little above the span.
    const double use = now > since_ ? std::min(1.0, busy_[i] / (now - since_)) : 1;
    uses.push_back(
        {names_[i].first, names_[i].second, Nanoseconds{busy_[i]}, use, Nanoseconds{queue_delays_[i]}});
  }
  return uses;
}

}  // namespace verbcheck::model::fabric
