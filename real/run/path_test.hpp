// Tries each path of a program before it starts. Otherwise a peer that cannot be reached would show as the
// program's own completion-error.
#pragma once

#include "real/run/set_up.hpp"

namespace verbcheck::real {

// A path joins two NICs that one of the program's connections uses. Each gets a connection of its own, which
// carries one packet of the full MTU in each direction.
class PathTest {
 public:
  PathTest(const Layout& program, Team& team);

  // The team's handler must pass it the messages that come during `run`.
  Directory& directory() { return directory_; }

  // All ranks call it. Throws an EnvironmentError that names the path and the cause.
  void run(NicsByNode& nics);

 private:
  void create_queues(Node& node, NodeId id) const;
  void compare_ports(QpId qp) const;
  void send(Node& node, QpId qp) const;
  void exchange(const Nodes& nodes, const NicsByNode& nics) const;
  [[noreturn]] void fail(QpId qp, const NicsByNode& nics, std::string_view cause) const;

  Team& team_;
  Layout
      layout_;  // The two ends of path N are the queue pairs 2N and 2N + 1. Each node has one CQ and buffer.
  Directory directory_;
};

}  // namespace verbcheck::real
