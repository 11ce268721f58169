#include "exec/supervisor/process_tree.hpp"

#include <fmt/core.h>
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

void set_variable(std::string name, std::string value) {
  if (name.ends_with(':')) {
    name.pop_back();
    if (const char* before = std::getenv(name.c_str()); before != nullptr && *before != '\0')
      value += ':' + std::string(before);
  }
  setenv(name.c_str(), value.c_str(), 1);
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
  std::vector<char*> arguments;
  arguments.reserve(trial.command.size() + 1);
  for (const std::string& word : trial.command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  Pipe failure = open_pipe();
  command_ = checked(fork(), "fork");
  if (command_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    for (const auto& [name, value] : variables) set_variable(name, value);
    redirect(conditions);
    prepare();
    execvp(arguments[0], arguments.data());
    const int error = errno;
    _exit(write(failure.write_end.get(), &error, sizeof error) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
  }
  failure.write_end = Descriptor();
  if (int error = 0; TEMP_FAILURE_RETRY(read(failure.read_end.get(), &error, sizeof error)) > 0) {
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
