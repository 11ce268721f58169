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

}  // namespace verbcheck::test
