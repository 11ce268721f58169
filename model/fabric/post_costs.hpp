// What posting and registering cost a thread, in nanoseconds.
#pragma once

#include "model/fabric/event_queue.hpp"
#include "model/profiles/costs.hpp"
#include "transport/resources.hpp"
#include "transport/work.hpp"

namespace verbcheck::model::fabric {

inline double gathering_time(const Segments& segments, const Costs& costs) {
  return segments.size() > 1 ? costs.post_gather * static_cast<double>(segments.size() - 1) : 0;
}

// Without the doorbell.
inline double posting_time(const SendRequest& request, const Costs& costs) {
  const double copying =
      request.is_inline() ? static_cast<double>(request.size()) / rate_of(costs.inline_bandwidth) : 0;
  return costs.post + gathering_time(request.local, costs) + copying;
}

inline double posting_time(const ReceiveRequest& request, const Costs& costs) {
  return costs.post_receive + gathering_time(request.local, costs);
}

inline double registering_time(const RegionSpec& region, ByteCount page, const Costs& costs) {
  const ByteCount pages = (region.at.offset % page + region.size + page - 1) / page;
  return costs.registration + costs.registration_page * static_cast<double>(pages);
}

}  // namespace verbcheck::model::fabric
