#pragma once

#include <vector>

#include "transport/run_result.hpp"

namespace verbcheck::real {

// The program is sound, but these devices or this backend cannot run it.
class Unsupported : public EnvironmentError {
 public:
  explicit Unsupported(std::vector<Remark> why)
      : EnvironmentError(why.at(0).message), reasons(std::move(why)) {}
  Unsupported(Site site, std::string message) : Unsupported({{site, std::move(message)}}) {}

  std::vector<Remark> reasons;
};

// What this backend, or a device with these traits, cannot do of `layout`.
std::vector<Remark> refusals(const Layout& layout, const DeviceTraits& device);

}  // namespace verbcheck::real
