#pragma once

#include "harness/interpreter/code.hpp"

namespace verbcheck::harness {

// Drops the values and instructions that nothing needs, packs the rest into as few registers as it can, and
// records where each is dead. A routine's exports are live everywhere, and only the whole image tells them.
void allocate_all_registers(Image& image);

}  // namespace verbcheck::harness
