#pragma once

#include <string_view>
#include <vector>

#include "verbcheck/harness/expectation.hpp"

namespace verbcheck::cli {

// The settings of each run that these values of --sweep ask for. The last of them varies fastest.
std::vector<harness::Settings> sweep_points(const std::vector<std::string>& sweeps);

}  // namespace verbcheck::cli
