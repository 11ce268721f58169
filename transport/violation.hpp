#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "enum_set.hpp"
#include "names.hpp"

namespace verbcheck {

// A step of a program, as an index into its sites. See Program::where.
enum class Site : std::uint32_t { none = 0xffffffff };

enum class ViolationKind : std::uint8_t {
  assertion,
  deadlock,
  send_queue_full,
  recv_queue_full,
  cq_overrun,
  invalid_request,
  completion_error,
  buffer_in_use,
  out_of_bounds,
  undefined_field,     // A field of a failed completion was read.
  resource_exhausted,  // A registration passed the limit on pinned memory or on regions.
};
Spellings spellings(ViolationKind);
using ViolationKinds = EnumSet<ViolationKind>;

// A device may go on after these, where the model's execution ends.
inline constexpr ViolationKinds missed_by_devices{ViolationKind::buffer_in_use, ViolationKind::cq_overrun};

// Ends an execution at once.
class Violation : public std::runtime_error {
 public:
  Violation(ViolationKind violation_kind, const std::string& message, Site blamed = Site::none)
      : std::runtime_error(message), kind(violation_kind), site(blamed) {}

  ViolationKind kind;
  Site site;  // Where it is none, whoever steps the thread fills in the thread's current step.
};

// The machine is at fault, not the protocol or the user's files: no device, a lost peer, a limit of the
// system.
class EnvironmentError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace verbcheck
