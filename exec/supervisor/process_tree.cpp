#include "exec/supervisor/process_tree.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "files/input_error.hpp"

namespace verbcheck::exec {
namespace {

constexpr std::size_t child_stack_words = 2048;

std::string first_line_of(pid_t process, const char* file) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/{}", process, file)), line);
  return line;
}

struct KernelView {
  char state = 0;
  pid_t parent = 0;
};

KernelView view_of(pid_t process) {
  const std::string status = first_line_of(process, "stat");
  KernelView view;
  std::istringstream(status.substr(status.rfind(')') + 1)) >> view.state >> view.parent;
  return view;
}

// An id cannot pass to another process until the parent has reaped it. So these are safe to signal, as long
// as the parents are stopped or are this process.
std::vector<pid_t> children_of(const std::vector<pid_t>& parents) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const pid_t process = std::atoi(entry.path().filename().c_str());
    if (process > 0 && std::ranges::count(parents, view_of(process).parent) != 0) found.push_back(process);
  }
  return found;
}

std::vector<pid_t> signal_children(const std::vector<pid_t>& parents, int signal) {
  std::vector<pid_t> reached = children_of(parents);
  std::erase_if(reached, [signal](pid_t child) { return kill(child, signal) != 0; });
  return reached;
}

bool has_children() {
  siginfo_t any{};
  return waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<std::string> environment_with(const std::vector<std::pair<std::string, std::string>>& variables) {
  std::vector<std::string> all;
  for (char** assignment = environ; *assignment != nullptr; ++assignment) all.emplace_back(*assignment);
  for (const auto& [name, value] : variables) {
    const std::string start = name.substr(0, name.find(':')) + '=';
    auto old = std::ranges::find_if(all, [&](const std::string& any) { return any.starts_with(start); });
    if (old == all.end()) old = all.insert(old, start);
    const bool keeps_old = name.ends_with(':') && *old != start;
    *old = start + value + (keeps_old ? ':' + old->substr(start.size()) : "");
  }
  return all;
}

std::vector<char*> as_c_array(const std::vector<std::string>& words) {
  std::vector<char*> array(words.size() + 1);
  std::ranges::transform(words, array.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return array;
}

void redirect(const Conditions& conditions) {
  if (conditions.input != Conditions::inherit) dup2(conditions.input, STDIN_FILENO);
  if (conditions.input_offset) lseek(STDIN_FILENO, *conditions.input_offset, SEEK_SET);
  if (conditions.output != Conditions::inherit) dup2(conditions.output, STDOUT_FILENO);
  if (conditions.errors != Conditions::inherit) dup2(conditions.errors, STDERR_FILENO);
}

}  // namespace

sigset_t signals_to_supervisor() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, abandon_signal);
  return signals;
}

ProcessTree::ProcessTree(const Trial& trial, const Conditions& conditions,
                         const std::vector<std::pair<std::string, std::string>>& variables,
                         const std::function<void()>& prepare) {
  const sigset_t signals = signals_to_supervisor();
  signals_ = Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  const std::vector<std::string> environment = environment_with(variables);
  const std::vector<char*> assignments = as_c_array(environment);
  const std::vector<char*> arguments = as_c_array(trial.command);

  // The child borrows our memory, since a copy of it would take a tenth of a short run.
  int error = 0;
  auto start = [&] {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int signal = 1; signal < NSIG; ++signal) {
      if (sigismember(&signals, signal) == 1 || signal == SIGPIPE) std::signal(signal, SIG_DFL);
    }
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    redirect(conditions);
    prepare();
    execvpe(arguments[0], arguments.data(), assignments.data());
    error = errno;
    return EXIT_FAILURE;
  };
  const std::size_t stack_words = child_stack_words + arguments.size();  // execvpe copies them for a script.
  const auto stack = std::make_unique_for_overwrite<std::max_align_t[]>(stack_words);
  command_ = checked(clone([](void* function) { return (*static_cast<decltype(start)*>(function))(); },
                           stack.get() + stack_words, CLONE_VM | CLONE_VFORK | SIGCHLD, &start),
                     "clone");
  if (error != 0) {
    waitpid(command_, nullptr, 0);
    throw files::InputError({},
                            fmt::format("cannot run {}: {}", trial.command.front(), std::strerror(error)));
  }
}

ProcessTree::~ProcessTree() { kill_descendants(); }

void ProcessTree::handle_signals() {
  for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) == sizeof info;) {
    if (info.ssi_signo == abandon_signal) throw Abandoned();
    if (info.ssi_signo == SIGCHLD || interruption_) continue;
    interruption_ = static_cast<int>(info.ssi_signo);
    const bool from_terminal = info.ssi_code == SI_KERNEL;  // Then the command has had it too.
    if (!status_ && !from_terminal) kill(command_, *interruption_);
  }
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == command_) status_ = shell_status(status);
  }
}

int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : status_of_signal(WTERMSIG(wait_status));
}

std::vector<pid_t> descendants() {
  std::vector<pid_t> all;
  if (!has_children()) return all;
  for (std::vector level{getpid()}; !(level = children_of(level)).empty();)
    std::ranges::copy_if(level, std::back_inserter(all),
                         [](pid_t child) { return view_of(child).state != 'Z'; });
  return all;
}

// All are stopped first, so that none sees another go and complains.
void kill_descendants() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  if (!has_children()) return;
  for (std::vector level{getpid()}; !level.empty();) level = signal_children(level, SIGSTOP);
  for (std::vector<pid_t> killed;
       has_children() && !(killed = signal_children({getpid()}, SIGKILL)).empty();) {
    for (const pid_t child : killed) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  }
}

std::string program_name(pid_t process) {
  const std::string words = first_line_of(process, "cmdline");
  const std::string path = words.substr(0, words.find('\0'));
  return path.substr(path.rfind('/') + 1);
}

char state_of_thread(pid_t thread) { return view_of(thread).state; }

}  // namespace verbcheck::exec
