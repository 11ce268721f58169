#pragma once

#include <sched.h>

#include <optional>

#include "real/device/handles.hpp"

namespace verbcheck::real {

// Keeps the calling thread on one CPU while it exists. Linux places a page on the NUMA node of the CPU that
// first touches it, so this also places the memory that the thread or a provider allocates meanwhile.
class CpuPin {
 public:
  explicit CpuPin(std::optional<std::uint32_t> cpu) : is_pinned_(cpu.has_value()) {
    if (!cpu) return;
    sched_getaffinity(0, sizeof before_, &before_);
    cpu_set_t only{};
    CPU_SET(*cpu, &only);
    require(sched_setaffinity(0, sizeof only, &only), "pin a thread");
  }
  CpuPin(const CpuPin&) = delete;
  CpuPin& operator=(const CpuPin&) = delete;
  ~CpuPin() {
    if (is_pinned_) sched_setaffinity(0, sizeof before_, &before_);
  }

 private:
  bool is_pinned_;
  cpu_set_t before_{};
};

}  // namespace verbcheck::real
