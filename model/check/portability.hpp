#pragma once

#include "model/check/search.hpp"

namespace verbcheck::model {

struct NeededGuarantees {
  std::vector<Guarantees> smallest_sets;  // It passes with each set, and with no subset.
  bool complete = true;                   // False if some search was cut off, so that sets may be missing.
};

// Varies the guarantees of `device`, and nothing else of it.
NeededGuarantees needed_guarantees(const Program& program, const DeviceTraits& device,
                                   const SearchOptions& options);

}  // namespace verbcheck::model
