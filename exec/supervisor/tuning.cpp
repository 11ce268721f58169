#include "exec/supervisor/tuning.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace verbcheck::exec {
namespace {

// The kernel's struct sched_attr, which the C library does not declare.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t runtime_ns = 0;
  std::uint64_t deadline_ns = 0;
  std::uint64_t period_ns = 0;
};

// From Linux 6.12 on, a thread with a short slice takes the core from one that spins. 0 is the default.
void ask_for_slice(std::uint64_t nanoseconds) {
  SchedulingAttributes attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
      attributes.policy != SCHED_OTHER)
    return;
  attributes.runtime_ns = nanoseconds;
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

Tuning::Tuning() : slack_(prctl(PR_GET_TIMERSLACK)) {
  getrlimit(RLIMIT_NOFILE, &files_);
  const rlimit most{files_.rlim_max, files_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
  prctl(PR_SET_TIMERSLACK, 1);
  ask_for_slice(100'000);
}

Tuning::~Tuning() {
  setrlimit(RLIMIT_NOFILE, &files_);
  prctl(PR_SET_TIMERSLACK, slack_);
  ask_for_slice(0);
}

}  // namespace verbcheck::exec
