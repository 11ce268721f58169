// What the declarations of the commands say, for --help.
#pragma once

#include "verbcheck/cli/command.hpp"

namespace verbcheck::cli {

inline constexpr std::string_view program_summary =
    "Finds ordering, polling and queue-limit bugs in RDMA protocols, with no NIC";
inline constexpr std::string_view exit_statuses =
    "0 pass, 1 violation or failed comparison, 2 bad input, 3 search incomplete, 4 environment (no device, "
    "peer "
    "lost).";

// "verbcheck check [OPTIONS] FILE"
std::string usage_of(const Command& command);

// "-o, --output OUT"
std::string synopsis_of(const Option& option);
std::string help_of(const Option& option);

std::string program_help();
std::string command_help(const Command& command);

}  // namespace verbcheck::cli
