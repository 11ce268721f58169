#pragma once

#include <cstdint>
#include <string>

namespace verbcheck::test {

enum class Breadth : std::uint8_t {
  core,        // Reliable connections, x86 CPUs and host memory.
  everything,  // Also failures, faults, life cycle, shared queues, UC, UD, GPUs and Arm.
};

// A small scenario, as YAML, that observes nearly all that its threads see. The same arguments give the same
// text everywhere. With `plain_posts` it has no atomic, fence or unsignaled request, which `srd` would
// refuse.
std::string generate_scenario(std::uint64_t seed, Breadth breadth, bool plain_posts);

struct Generated {
  std::string yaml;
  std::string profile;
};

// Of full breadth, on one of the profiles that differ in their rules.
Generated generate_case(std::uint64_t seed);

// A small protocol, with or without a bug: a hand-over through GPU memory, on Arm or with failover, or a
// group of clients.
Generated generate_protocol(std::uint64_t seed);

// Completions of two queue pairs that race for one CQ, and a loop that may or may not mind their order.
Generated generate_race(std::uint64_t seed);

// Of four seeds, two give a case, one a protocol and one a race.
inline Generated generate_any(std::uint64_t seed) {
  if (seed % 2 == 1) return generate_case(seed / 2);
  return seed % 4 == 0 ? generate_protocol(seed / 4) : generate_race(seed / 4);
}

}  // namespace verbcheck::test
