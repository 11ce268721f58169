// Tasks in child processes. SimGrid has one engine in a process, so simulations can run side by side only so.
#pragma once

#include <functional>
#include <string>

namespace verbcheck::cli {

// Forks for each task from 0 to `count` - 1, with at most `jobs` running at once, and hands what each
// returned to `collect`, in order, in this process. An InputError or EnvironmentError of a task is thrown
// here in its turn, as is the death of a child. Ctrl-C reaches the children's interrupt_flag, and every task
// still runs.
void run_forked(std::size_t count, unsigned jobs, const std::function<std::string(std::size_t)>& task,
                const std::function<void(std::size_t, const std::string&)>& collect);

}  // namespace verbcheck::cli
