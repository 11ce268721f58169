// What `replay` needs of `exec`.
#pragma once

#include "cli/command.hpp"
#include "cli/exec/trace.hpp"

namespace verbcheck::cli {

inline constexpr Option gdb_option{"--gdb", "", "For a trace of exec: attach gdb where the run fails"};

// Returns the exit status.
int replay_exec(const Arguments& arguments, const ExecTrace& trace);

}  // namespace verbcheck::cli
