#pragma once

namespace verbcheck::real {

// `value = {}` for the path of every post. There GCC clears a hundred bytes with a string instruction, which
// takes several times as long as this copy.
template <class T>
[[gnu::always_inline]] inline void reset_quickly(T& value) {
  static constinit T blank{};  // Were it const, the copy would be compiled as that clearing.
  value = blank;
}

}  // namespace verbcheck::real
