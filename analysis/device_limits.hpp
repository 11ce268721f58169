#pragma once

#include "analysis/measurements.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::analysis {

// Sets what the device reports, with the basis `probed`.
void adopt(const DeviceInfo& device, model::Profile& profile);

// Sets the cost of the link layer's headers, and the profile's link. Ethernet is taken for RoCE, unless the
// profile is of iWARP or EFA.
void adopt(LinkLayer layer, const model::Origin& origin, model::Profile& profile);

}  // namespace verbcheck::analysis
