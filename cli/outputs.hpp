// Keeps a command's outputs from replacing the user's files.
#pragma once

#include "cli/command.hpp"

namespace verbcheck::cli {

// Every command that has an output option gets this one too.
inline constexpr Option force_option{"--force", "",
                                     "Let an output replace a file that is not of its own kind"};

// Reserves the path of each output option that was given, before the command runs. Throws InputError if one
// cannot be written, is also an input or another output, or would replace a file of another kind.
void reserve_outputs(const Command& command, const Arguments& arguments);

}  // namespace verbcheck::cli
