// How `exec`, or the replay of its trace, has ended.
#pragma once

#include "cli/command.hpp"
#include "cli/exec/jobs.hpp"
#include "exec/supervisor/investigation.hpp"

namespace verbcheck::cli {

struct ExecOutcome {
  Tally tally;
  exec::Investigation last;
  Nanoseconds real_time{};
  std::string rerun_command;
  std::string replay_command;  // Empty if there is no trace.
};

// To standard error, since standard output is the command's, and to --json, --junit and --html. Returns the
// exit status.
int report_exec(const Arguments& arguments, std::string_view command, const ExecOutcome& outcome);

}  // namespace verbcheck::cli
