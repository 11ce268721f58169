#pragma once

#include <functional>
#include <string>

#include "verbcheck/transport/violation.hpp"

namespace verbcheck::ibverbs {

// Names the innermost frames of the stack outside this library. When a thread meets them for the first time
// it unwinds, and hands them to `introduce` in the form of record::Stack. Later it takes a few loads.
Site current_site(const std::function<void(Site, const std::string& frames)>& introduce);

}  // namespace verbcheck::ibverbs
