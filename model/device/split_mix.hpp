#pragma once

#include <cstdint>

namespace verbcheck::model {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean one run everywhere.
constexpr std::uint64_t split_mix(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31);
}

}  // namespace verbcheck::model
