// The files of scenarios/benchmarks and scenarios/litmus, built into the program.
#pragma once

#include <vector>

#include "files/text.hpp"

namespace verbcheck::cli {

// Each is named with its folder: "litmus/L01-store-then-write.yaml".
const std::vector<files::TextFile>& built_in_files();

// The sources for harness::load_scenario: the named file, and then all that it may include. Empty if there is
// no such file.
std::vector<files::TextFile> built_in_scenario(const std::string& name);

}  // namespace verbcheck::cli
