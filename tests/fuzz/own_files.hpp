// The project's own files, from which the seeds are made. Paths start at the root of the source tree.
#pragma once

#include "fuzz/target.hpp"
#include "harness/scenario.hpp"

namespace verbcheck::fuzz {

// Sorted. None, if there is no such folder.
std::vector<std::string> paths_in(const std::string& folder);
Inputs contents_in(const std::string& folder);

// Every shipped scenario, and the samples of the tests.
const std::vector<harness::Scenario>& own_scenarios();

}  // namespace verbcheck::fuzz
