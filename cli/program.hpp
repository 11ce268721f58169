#pragma once

#include <string>
#include <vector>

namespace verbcheck::cli {

// `words` begins with the program's name. Returns the exit status, and never throws.
int run_program(const std::vector<std::string>& words);

}  // namespace verbcheck::cli
