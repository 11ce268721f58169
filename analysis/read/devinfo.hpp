#pragma once

#include "analysis/measurements.hpp"
#include "files/text.hpp"

namespace verbcheck::analysis {

// Every device that `ibv_devinfo` lists in the text, with as much as is left of its lines.
std::vector<DeviceInfo> read_devinfo(const files::TextFile& file);

}  // namespace verbcheck::analysis
