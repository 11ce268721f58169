// What a real device is, and what it says that it can do.
#pragma once

#include <map>
#include <string>

#include "real/options.hpp"
#include "transport/link_type.hpp"

namespace verbcheck::real {

using Facts = std::map<std::string, std::string>;

struct Probe {
  // Those of `rc`, with the guarantees that the device reports, less the features that it lacks, and with its
  // limits. A device cannot be asked for its habits.
  DeviceTraits traits;
  Facts device;   // Name, firmware, link, host.
  Facts queried;  // From ibv_query_device and ibv_query_port.
  Facts granted;  // From creating queues.
  LinkType link = LinkType::infiniband;
};

// UC, UD and the limit on inline data take some twenty trial queue pairs. A run needs none of them
// beforehand: it is refused when it creates its own.
enum class Effort : std::uint8_t { guarantees, everything };

// Both are about the first device of the choice, and throw EnvironmentError if it cannot be used.
Probe probe(const DeviceChoice& choice, Effort effort = Effort::everything);
Facts identify(const DeviceChoice& choice);

}  // namespace verbcheck::real
