// SimGrid, for the length of one run: its clock, its topology and routes, and its sharing of links.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "verbcheck/transport/hardware.hpp"
#include "verbcheck/transport/ids.hpp"

namespace verbcheck::model::fabric {

enum class LinkId : std::uint32_t {};
enum class StreamId : std::uint32_t {};

struct LinkFacts {
  std::string name;
  double capacity = 0;
  double latency = 0;
  bool shared = true;  // A platform file's FATPIPE gives each flow the whole capacity.
};

class Platform {
 public:
  // Waits until no other platform exists in this process. `capacity` and `latency` are those of each link of
  // the network, unless that is a file.
  Platform(const Network& network, std::size_t port_count, double capacity, double latency);
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  ~Platform();

  // Links are numbered as they are first seen.
  std::vector<LinkId> route(std::size_t from_port, std::size_t to_port);
  LinkId add_link(double capacity);
  const LinkFacts& facts(LinkId link) const { return facts_[index_of(link)]; }

  // One endless Comm, which takes no share until it is given a weight.
  StreamId open_stream(std::span<const LinkId> links);
  void weigh(StreamId stream, double weight);
  // Moves SimGrid's clock on, and has it share the links out among the streams.
  void share(double now);
  double rate(StreamId stream) const;

 private:
  struct SimGrid;

  std::unique_ptr<SimGrid> simgrid_;
  std::vector<LinkFacts> facts_;
};

// Throws a files::InputError unless SimGrid can load the network's platform file, if it has one, and route
// between its ports. SimGrid aborts on many faults in a file, so a child process tries it.
void check_platform_file(const Network& network, std::size_t port_count);

}  // namespace verbcheck::model::fabric
