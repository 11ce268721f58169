#pragma once

namespace verbcheck::test {

// How many seeded cases a property test tries. Unoptimised and under sanitizers, each takes thirty times as
// long.
constexpr int sample_size(int usual) {
#ifdef __SANITIZE_ADDRESS__
  return (usual + 15) / 16;
#else
  return usual;
#endif
}

}  // namespace verbcheck::test
