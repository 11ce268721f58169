#pragma once

#include "analysis/measurements.hpp"
#include "model/profiles/profile.hpp"

namespace verbcheck::analysis {

// Sets what the device reports, with the basis `probed`.
void adopt(const DeviceInfo& device, model::Profile& profile);

// Sets the cost of the link layer's headers.
void adopt(LinkLayer layer, const model::Origin& origin, model::Profile& profile);

}  // namespace verbcheck::analysis
