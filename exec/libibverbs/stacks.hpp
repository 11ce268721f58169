#pragma once

#include <link.h>

#include <functional>
#include <string_view>

#include "transport/violation.hpp"

namespace verbcheck::exec {

using Introduce = std::function<void(Site, std::string_view frames)>;

// Names the innermost frames of the stack outside this library. When a thread meets them for the first time
// it unwinds, and hands them to `introduce` in the form of record::Stack. Later it takes a few loads.
Site current_site(const Introduce& introduce);
// The same without the cache, which a thread allocates. So it always unwinds.
Site unwind_site(const Introduce& introduce);

// Null if the address is in none. It takes no lock.
const link_map* module_at(const void* address);

}  // namespace verbcheck::exec
