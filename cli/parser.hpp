#pragma once

#include "cli/command.hpp"

namespace verbcheck::cli {

// Reads the words after the command's name. Gives nothing if they ask for help, and throws InputError.
std::optional<Arguments> parse_arguments(const Command& command, const std::vector<std::string>& words);

std::string program_help();
std::string command_help(const Command& command);

}  // namespace verbcheck::cli
