#pragma once

#include "model/check/search.hpp"

namespace verbcheck::model {

// A search of the program that is being explained, on another device.
using SearchFunction = std::function<SearchResult(const DeviceTraits&, const SearchOptions&)>;

// Sets of guarantees that the device lacks, and with each of which a complete search finds no violation. To
// rule out `schedule` is not enough, since the same step may fail in another way. The searches are short, so
// a large program may get no answer.
std::vector<Guarantees> proven_remedies(const Program& program, const DeviceTraits& device,
                                        const Schedule& schedule, const SearchFunction& search);

}  // namespace verbcheck::model
