// What the user can choose about a run on real verbs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "transport/device_traits.hpp"

namespace verbcheck::real {

// How RC queue pairs learn of their peers: from the ranks themselves, or through librdmacm.
enum class ConnectMode : std::uint8_t { direct, cm };

// Whatever is left unset is chosen: an active port, a RoCEv2 GID, the port's MTU.
struct DeviceChoice {
  // Assigned round-robin to the NICs of all nodes. With none, the Nth NIC of every node is the Nth active
  // device.
  std::vector<std::string> names;
  std::optional<std::uint32_t> port;
  std::optional<std::uint32_t> gid_index;
  std::optional<std::uint32_t> mtu;
  std::optional<std::uint16_t> pkey_index;
  std::optional<std::uint8_t> service_level;
  std::optional<std::uint8_t> traffic_class;
  std::optional<ConnectMode> connect;  // By default, cm on iWARP and direct elsewhere.
};

using Rank = std::uint32_t;

// With a size of 1 this process runs all nodes. Otherwise it runs the node whose index is its rank.
struct RankPlan {
  Rank rank = 0;
  Rank size = 1;
  // Where the ranks meet: rank 0 listens on `host` and `port`. With a `file`, it picks the port, and by
  // default the host, and leaves them there for the others.
  std::string file;
  std::string host;
  std::uint16_t port = 0;
  std::string token;        // With a `file` it may be empty: rank 0 then makes one up, and puts it there too.
  std::string description;  // What is run. Ranks refuse to work together unless theirs are equal.
  Nanoseconds patience{60e9};  // How long a rank may be missing or silent.
};

struct RunOptions {
  DeviceTraits profile;  // Its limits and rules for slots are enforced, whatever the device would let pass.
  DeviceChoice devices;
  RankPlan ranks;
  std::uint64_t repeat = 1;
  std::uint64_t seed = 1;
  Nanoseconds time_limit{60e9};       // For each repeat.
  std::vector<std::uint32_t> cpus;    // Assigned round-robin to this process's threads, if there are any.
  std::function<bool()> interrupted;  // Polled while the run waits, if set.
};

}  // namespace verbcheck::real
