// SimGrid, for the length of one run: the links of a topology or of a platform file, and the routes over
// them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "transport/hardware.hpp"
#include "transport/ids.hpp"

namespace verbcheck::model::fabric {

// One direction of a cable.
enum class NetworkLinkId : std::uint32_t {};
using Way = std::vector<NetworkLinkId>;

struct LinkFacts {
  std::string name;
  double capacity = 0;  // In bytes for each nanosecond.
  double latency = 0;
  bool shared = true;  // A platform file's FATPIPE gives each flow the whole capacity.
  double cables = 1;   // More where the link stands for several that share their traffic evenly.
};

// A fat tree must have its levels. A star needs no platform, and gives one without ports.
struct PlatformSpec {
  const Network& network;
  std::size_t port_count = 0;  // That a platform file must have. A topology has all of its own.
  double capacity = 0;         // Both are those of each link of the network, unless that is a file.
  double latency = 0;
};

// What a platform file is refused with, unless it is a std::exception.
struct UnknownHost {
  std::string name;
  std::vector<std::string> known;
};

// In a fat tree and a dragonfly, links 2n and 2n + 1 are the two directions of the nth cable that SimGrid
// made, "up" first. Other links are numbered as routes first show them.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual Way route(std::size_t from_port, std::size_t to_port) = 0;
  virtual LinkFacts facts(NetworkLinkId link) const = 0;  // With SimGrid's name for it.
};

// The folder's only entry, so that it can be loaded as a module.
extern "C" Platform* verbcheck_new_platform(const PlatformSpec& spec);

// Waits until no other platform exists in this process. With SimGrid 4, a process can open only one file.
inline std::unique_ptr<Platform> open_platform(const PlatformSpec& spec) {
  return std::unique_ptr<Platform>(verbcheck_new_platform(spec));
}

}  // namespace verbcheck::model::fabric
