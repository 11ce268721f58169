// Two protocols of scenarios/protocols, written in C++.
#pragma once

#include "testing/system.hpp"

namespace verbcheck::tests {

struct RingParameters {
  std::uint32_t slots = 2;
  std::uint32_t messages = 4;
  ByteCount size = 64;
};
testing::System polled_ring(RingParameters parameters = {});

struct CreditParameters {
  std::uint32_t window = 2;
  std::uint32_t messages = 3;
  std::uint32_t spare = 1;
  bool updates_wait = false;
};
testing::System two_way_credits(CreditParameters parameters = {});

}  // namespace verbcheck::tests
