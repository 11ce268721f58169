// All routes of a platform, in temporary files, so that a child process can hand them to its parent.
#pragma once

#include <boost/interprocess/mapped_region.hpp>

#include <cstdio>
#include <memory>
#include <span>

#include "model/simgrid/platform.hpp"

namespace verbcheck::model::fabric {

// Make it before the fork. The child calls `write`, and the parent calls `open` after the child has ended.
// Both throw EnvironmentError if the files fail.
class RouteTable {
 public:
  explicit RouteTable(std::size_t port_count) : port_count_(port_count) {}

  // Throws std::runtime_error if two ports have no route.
  void write(Platform& platform);
  // Returns whether `write` got to its end. If so, the two functions below can be called, from any thread.
  bool open();

  Way route(std::size_t from_port, std::size_t to_port) const;
  LinkFacts facts(NetworkLinkId id) const;

 private:
  // The files are mapped and not read: they grow with the square of the ports, and a run uses few routes.
  class File {
   public:
    File();

    void append(std::span<const std::byte> bytes);
    void flush();
    void map();
    template <class T>
    std::span<const T> as() const {
      return {static_cast<const T*>(region_.get_address()), region_.get_size() / sizeof(T)};
    }

   private:
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;  // Null after `map`.
    boost::interprocess::mapped_region region_;
  };

  std::size_t port_count_;
  File hops_;    // The links of all routes, one route after the other.
  File bounds_;  // For each pair of ports, where its route begins among the hops. Then their end.
  File links_;
  File names_;
};

}  // namespace verbcheck::model::fabric
