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

  // The same, for an object that this thread has completed before and that has not changed since.
  virtual Reply perform_again(const Operation& operation, Site site) { return perform(operation, site); }

  // Asks again for as long as the operation is blocked.
  Reply complete(const Operation& operation, Site site, bool is_unchanged = false) {
    Reply reply = is_unchanged ? perform_again(operation, site) : perform(operation, site);
    while (reply.blocked) reply = perform(operation, site);
    return reply;
  }
};

}  // namespace verbcheck
