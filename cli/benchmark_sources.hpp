// The files of scenarios/benchmarks, built into the program.
#pragma once

#include <vector>

#include "files/text.hpp"

namespace verbcheck::cli {

// Each is named without its folder.
const std::vector<files::TextFile>& benchmark_sources();

}  // namespace verbcheck::cli
