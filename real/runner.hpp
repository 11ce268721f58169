// Runs a program on libibverbs, with a system thread for each of its threads.
//
// Not noticed: a buffer-in-use, and a cq-overrun for which the device's rounded-up CQ had room at the time.
#pragma once

#include <functional>

#include "real/options.hpp"
#include "real/unsupported.hpp"
#include "transport/transport.hpp"

namespace verbcheck::real {

// Threads as ordinary code. To stop one, Transport::perform throws something that is no std::exception, which
// `body` must let pass. A body that never calls it cannot be stopped.
struct Workload {
  const Layout& layout;
  std::function<ThreadState(ThreadId, Transport&)> body;
  // Called on rank 0 alone, with what the bodies returned, once nothing is in flight. It may be empty.
  std::function<Outcome(std::span<const ThreadState>, FinalMemory&)> finish;
};

class Team;

// Called on each rank once all have met. A rank that will not run the program throws Unsupported here and not
// earlier, so that the others learn of it, and all go on to the next program together.
using Agreement = std::function<void(Team&)>;

// All ranks get the same verdict, but only rank 0 gets outcomes and measures. Throws Unsupported,
// EnvironmentError, files::InputError, and whatever else a thread throws that is no Violation.
RunResult run(const Workload& workload, const RunOptions& options, const Agreement& agree = {});
RunResult run(const Program& program, const RunOptions& options, const Agreement& agree = {});

}  // namespace verbcheck::real
