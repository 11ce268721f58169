// The ways to run a System. `profile` is the name of a shipped profile or the path of a file; `assume` and
// `without` add guarantees to it and take them away.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../transport/device_traits.hpp"

namespace verbcheck::testing {

// So that a protocol without an end cannot hang a CI job. A run that it cuts off does not pass.
inline constexpr Nanoseconds default_time_limit = std::chrono::minutes(5);

// Every execution that the profile allows.
struct Exhaustive {
  std::string profile = "rc";
  Guarantees assume;
  Guarantees without;
  bool all = false;    // Goes on after a violation, and reports one of each reachable kind.
  bool reduce = true;  // Of orders that cannot be told apart, tries one.
  Nanoseconds time_limit = default_time_limit;
  std::optional<ByteCount> memory_limit;
};

// Random executions, biased toward rare orders. This is testing, not proof.
struct Seeded {
  std::string profile = "rc";
  Guarantees assume;
  Guarantees without;
  std::uint64_t runs = 1000;
  std::uint64_t seed = 0;
  Nanoseconds time_limit = default_time_limit;
};

// In simulated time, with the profile's costs.
struct Timed {
  std::string profile = "rc";
  Guarantees assume;
  Guarantees without;
  std::uint64_t runs = 1;
  std::uint64_t seed = 0;
  Nanoseconds time_limit = default_time_limit;
};

// On libibverbs, with all nodes in this process. The profile's limits are enforced.
struct Verbs {
  std::string profile = "rc";
  std::vector<std::string> devices;  // Dealt out to the nodes. With none, the first active one.
  std::optional<std::uint32_t> port;
  std::optional<std::uint32_t> gid_index;
  std::uint64_t runs = 1;
  std::uint64_t seed = 0;
  Nanoseconds time_limit = std::chrono::minutes(1);  // For each run.
};

}  // namespace verbcheck::testing
