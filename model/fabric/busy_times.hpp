// Keeps how long each resource has been busy.
#pragma once

#include <utility>

#include "model/fabric/usage.hpp"

namespace verbcheck::model::fabric {

enum class ResourceId : std::uint32_t {};

class BusyTimes {
 public:
  ResourceId add_resource(Limiter kind, std::string name);
  void charge(ResourceId resource, double time) { busy_[index_of(resource)] += time; }
  void note_queue_delay(ResourceId resource, double delay);
  void rename(ResourceId resource, Limiter kind, std::string name);

  // Starts the measurement again from `now`.
  void restart(double now);
  double since() const { return since_; }
  // The resources that were used, the busiest first.
  std::vector<ResourceUse> report(double now) const;

 private:
  std::vector<std::pair<Limiter, std::string>> names_;
  std::vector<double> busy_;
  std::vector<double> queue_delays_;  // The longest.
  double since_ = 0;
};

}  // namespace verbcheck::model::fabric
