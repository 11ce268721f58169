// The command and all that it starts, as the kernel sees them.
#pragma once

#include <csignal>

#include "exec/supervisor/trial.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::exec {

// Tells a supervisor that nobody wants its result, so that it ends its processes at once.
inline constexpr int abandon_signal = SIGUSR1;

// That one, SIGCHLD, and those of SIGINT, SIGTERM and SIGHUP that are not ignored.
sigset_t signals_to_supervisor();

// Thrown where abandon_signal has come.
struct Abandoned {};

// They stay in the caller's process group, and so keep the terminal. Orphans are adopted, so that the
// destructor can end every one.
class ProcessTree {
 public:
  // `prepare` runs in the child, which shares the caller's memory until it starts its program. `variables`
  // are set for that program, or put before their old value if their name ends in a colon.
  ProcessTree(const Trial& trial, const Conditions& conditions,
              const std::vector<std::pair<std::string, std::string>>& variables,
              const std::function<void()>& prepare);
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree();

  pid_t command() const { return command_; }
  const Descriptor& signals() const { return signals_; }
  // Reaps children, and passes requests to stop on to the command. Throws Abandoned.
  void handle_signals();

  std::optional<int> status() const { return status_; }
  std::optional<int> interruption() const { return interruption_; }

 private:
  Descriptor signals_;
  pid_t command_ = 0;
  std::optional<int> status_;
  std::optional<int> interruption_;
};

constexpr int status_of_signal(int signal) { return 128 + signal; }
int shell_status(int wait_status);

// Those that have not ended.
std::vector<pid_t> descendants();
// The calling process must be a subreaper.
void kill_descendants();

std::string program_name(pid_t process);
// The letter of /proc/PID/stat: 'R' for one that runs, 'S' for one that sleeps. 0 if there is no such thread.
char state_of_thread(pid_t thread);

}  // namespace verbcheck::exec
