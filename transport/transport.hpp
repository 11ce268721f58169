#pragma once

#include "operation.hpp"

namespace verbcheck {

// A thread's interface to its node, on any backend. It never waits for another thread or for the network:
// where an operation cannot be done yet, the reply says so.
class Transport {
 public:
  virtual ~Transport() = default;

  // Throws Violation, with `site` or the site of the request to blame, or EnvironmentError.
  virtual Reply perform(const Operation& operation, Site site) = 0;

  // Asks again for as long as the operation is blocked.
  Reply complete(const Operation& operation, Site site) {
    Reply reply = perform(operation, site);
    while (reply.blocked) reply = perform(operation, site);
    return reply;
  }
};

}  // namespace verbcheck
