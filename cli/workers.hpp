// Tasks in child processes. SimGrid has one engine in a process, so parallel simulations need processes.
#pragma once

#include <functional>
#include <string>

namespace verbcheck::cli {

struct Tasks {
  std::size_t count = 0;
  std::function<std::string(std::size_t index)> run;  // In a child.
  // In this process, one of these is called for each task, in order. The second is for a task that a stop
  // kept from starting, or from ending.
  std::function<void(std::size_t index, const std::string& answer)> collect;
  std::function<void(std::size_t index, const std::string& reason)> collect_stopped;
};

// At most `jobs` run at once. An InputError or EnvironmentError of a task is thrown here in its turn, as is
// the death of a child. An interrupt is passed on to the children, so this returns soon after it.
void run_forked(const Tasks& tasks, unsigned jobs);

}  // namespace verbcheck::cli
