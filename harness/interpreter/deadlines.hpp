#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// Looks ahead from a thread that is about to read the clock, and adds each reading, in nanoseconds, at which
// a comparison with that reading first comes out another way, or at which a value wraps. Returns false if
// there may be more, because the reading is compared with a value that is not known yet.
bool find_deadlines(const Role& role, const ThreadState& state, std::int64_t now,
                    std::vector<std::int64_t>& times);

}  // namespace verbcheck::harness
