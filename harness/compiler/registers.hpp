#pragma once

#include "verbcheck/harness/interpreter/code.hpp"

namespace verbcheck::harness {

// Drops the values and instructions that nothing needs, packs the rest into as few registers as it can, and
// records where each is dead. The routine's exports are live everywhere.
void allocate_registers(Routine& routine);

}  // namespace verbcheck::harness
