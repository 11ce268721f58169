#pragma once

#include "transport/ids.hpp"

namespace verbcheck::model {

// The resident memory of this process.
ByteCount memory_in_use();

// Free on the machine, or in the process's control group if that has less, as in most CI containers.
ByteCount memory_available();

}  // namespace verbcheck::model
