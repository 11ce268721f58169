// The search of a program that reads the clock.
#pragma once

#include "model/check/search.hpp"
#include "model/host/symbolic_clock.hpp"

namespace verbcheck::model {

// One search. With a clock, the program must be the one with symbolic time, and so are the counterexamples.
SearchResult search_once(const Program& program, const DeviceTraits& device, const SearchOptions& options,
                         const SymbolicClock* clock = nullptr);

// Searches `symbolic`, which is `program` with symbolic time, and so covers every reading. Counterexamples
// come back with real readings. If the program uses times in a way that symbols cannot follow, it searches
// `program` with a sample of readings, and the result is exhaustive only if it has a violation.
SearchResult search_all_times(const Program& program, const Program& symbolic, TimeTerms& terms,
                              const DeviceTraits& device, const SearchOptions& options);

}  // namespace verbcheck::model
