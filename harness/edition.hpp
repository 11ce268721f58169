#pragma once

#include <cstdint>

namespace verbcheck::harness {

// The version of the rules for expressions. A stored trace replays under the edition that it was made with.
// In the first, `a == b == c` is C's, u64() is signed, and a size may overflow.
enum class Edition : std::uint8_t { first = 1, current };

}  // namespace verbcheck::harness
