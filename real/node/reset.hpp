#pragma once

namespace verbcheck::real {

// The same as `value = {}`, for code that runs at every post. GCC would clear the value with a string
// instruction, which takes several times as long as this copy.
template <class T>
[[gnu::always_inline]] inline void reset_quickly(T& value) {
  static constinit T blank{};  // If it were const, GCC would use that instruction again.
  value = blank;
}

}  // namespace verbcheck::real
