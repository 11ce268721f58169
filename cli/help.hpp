// What the declarations of the commands say, for --help and the manual page.
#pragma once

#include "cli/command.hpp"

namespace verbcheck::cli {

inline constexpr std::string_view program_summary =
    "Finds ordering, polling and queue-limit bugs in RDMA protocols, with no NIC";
inline constexpr std::pair<int, std::string_view> exit_statuses[] = {
    {exit_status::pass, "Pass"},
    {exit_status::violation, "A violation, a failed entry or a failed comparison"},
    {exit_status::bad_input, "Bad input"},
    {exit_status::incomplete, "Incomplete: cut off or only sampled, with no violation so far"},
    {exit_status::environment, "The environment: no device, a lost peer, a full disk"}};

// "verbcheck check [OPTIONS] FILE"
std::string usage_of(const Command& command);

// "-o, --output OUT"
std::string synopsis_of(const Option& option);
std::string help_of(const Option& option);

}  // namespace verbcheck::cli
