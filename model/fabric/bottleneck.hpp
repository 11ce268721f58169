#pragma once

#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

// All other members of `usage` must be filled in.
Bottleneck find_bottleneck(const Usage& usage, const std::vector<Window>& windows, const World& world);

}  // namespace verbcheck::model::fabric
