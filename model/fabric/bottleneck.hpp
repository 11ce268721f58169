#pragma once

#include "model/fabric/nics.hpp"

namespace verbcheck::model::fabric {

// `usage` must have all but its bottleneck.
Bottleneck find_bottleneck(const Usage& usage, const std::vector<Window>& windows, const World& world);

}  // namespace verbcheck::model::fabric
