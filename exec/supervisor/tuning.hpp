#pragma once

#include <sys/resource.h>

namespace verbcheck::exec {

// Asks the kernel for what a supervisor needs: many descriptors, exact timers, and a core as soon as it
// wakes. A refusal is ignored. The destructor restores the settings, since the next command would inherit
// them.
class Tuning {
 public:
  Tuning();
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;
  ~Tuning();

 private:
  long slack_;
  rlimit files_{};
};

}  // namespace verbcheck::exec
