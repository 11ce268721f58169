// How ranks find each other. Only ranks that prove the token and run the same thing get a link, and nothing
// listens once these return. Both throw EnvironmentError, at the latest when the plan's patience runs out.
#pragma once

#include <vector>

#include "real/ranks/link.hpp"

namespace verbcheck::real {

using Interrupted = std::function<bool()>;

// For rank 0: the links to ranks 1, 2 and so on.
std::vector<Link> host_ranks(const RankPlan& plan, const Interrupted& interrupted);

// For the others: the link to rank 0.
Link join_ranks(const RankPlan& plan, const Interrupted& interrupted);

// The end of the next short wait before `deadline`. Throws if the user has interrupted.
Instant next_look(Instant deadline, const Interrupted& interrupted);

}  // namespace verbcheck::real
