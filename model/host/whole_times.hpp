// A symbolic time is a word that means something only as a whole. These throw InexactTime for a move that
// would take such a word apart, move it out of alignment, or compute with it in memory.
#pragma once

#include "model/host/machine.hpp"
#include "model/host/symbolic_clock.hpp"

namespace verbcheck::model {

// The errors of these two have no site.
void require_whole_times(const Machine& machine, const SymbolicClock& clock, const ThreadStep& step,
                         const Operation& operation);
// For a condition at the end, which either loads the bytes as a value or compares each of them.
void require_whole_times(const HostMemory& memory, const Extent& extent, bool compares_bytes);

void require_whole_times(const Machine& machine, const SymbolicClock& clock, const Event& event);

}  // namespace verbcheck::model
