#pragma once

#include "model/check/search_monitor.hpp"

namespace verbcheck::model {

// Explores every state that can follow `start`, depth first, until the monitor ends it. Adds to `coverage`.
Progress search_fully(const Execution& start, const SearchOptions& options, SearchMonitor& monitor,
                      Coverage& coverage);

}  // namespace verbcheck::model
