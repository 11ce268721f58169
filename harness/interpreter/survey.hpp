#pragma once

#include "harness/interpreter/frame.hpp"

namespace verbcheck::harness {

// An upper bound on the operations of a thread from `position` on, whatever its registers hold.
MayAccess survey(const Directory& directory, const Role& role, NodeId node, std::uint32_t position);

}  // namespace verbcheck::harness
