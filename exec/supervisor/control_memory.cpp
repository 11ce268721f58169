#include "exec/supervisor/control_memory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "exec/supervisor/digest.hpp"
#include "exec/wire/efa.hpp"
#include "exec/wire/socket.hpp"

namespace verbcheck::exec {
namespace {

using namespace std::chrono_literals;

// Above the kernel's highest, but of no more digits.
constexpr pid_t lowest_id = 4'200'000;
constexpr std::uint64_t id_blocks = (10'000'000 - lowest_id) / Control::max_threads;
// Enough for the jobs of one command. With more, a sweep of seeds would meet every other run on the machine.
constexpr std::uint64_t id_blocks_of_a_command = 64;
constexpr auto patience_for_ids = 5s;

std::string runtime_in(const std::string& folder) { return folder + "/libverbcheck_runtime.so"; }

// Programs take the counter's rate from /proc/cpuinfo, where it is steady: in the CPU's name, or on a virtual
// machine. Elsewhere they measure it, and any rate will do.
std::uint64_t counter_khz() {
  std::ifstream info("/proc/cpuinfo");
  double in_name = 0;
  double current = 0;
  bool is_virtual = false;
  for (std::string line; std::getline(info, line) && !line.empty();) {
    const auto number_after = [&](char mark) { return std::strtod(&line[line.find(mark) + 1], nullptr); };
    if (line.starts_with("model name") && line.ends_with("GHz")) in_name = 1e6 * number_after('@');
    if (line.starts_with("cpu MHz")) current = 1e3 * number_after(':');
    is_virtual |= line.starts_with("flags") && line.find(" hypervisor") != std::string::npos;
  }
  constexpr double any_rate = 2e6;
  return static_cast<std::uint64_t>(in_name > 0 ? in_name : is_virtual && current > 0 ? current : any_rate);
}

cpu_set_t& as_cpu_set(CpuSet& cpus) {
  static_assert(sizeof(CpuSet) == sizeof(cpu_set_t));
  return reinterpret_cast<cpu_set_t&>(cpus);
}

void keep_to(int cpu, pid_t thread) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(cpu, &one);
  sched_setaffinity(thread, sizeof one, &one);
}

// The first that execvp tries with any hope.
std::string file_of(const std::string& program) {
  const char* search_path = std::getenv("PATH");
  if (program.find('/') != std::string::npos || search_path == nullptr) return program;
  std::istringstream folders(search_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string file = folder.empty() ? program : folder + "/" + program;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return program;
}

}  // namespace

std::optional<std::string> why_no_control(const std::string& library_folder) {
  if (!std::filesystem::exists(runtime_in(library_folder)))
    return "programs are kept under control only on x86-64";
  if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) != 0)
    return "this kernel does not offer Syscall User Dispatch, which came with Linux 5.11";
  return std::nullopt;
}

ControlMemory::ControlMemory(const Trial& trial, const Conditions& conditions, const std::string& socket_name,
                             bool is_on)
    : is_on_(is_on),
      memory_(shareable_memory(sizeof(Control))),
      mapping_(memory_),
      variables_{{"LD_LIBRARY_PATH:", conditions.library_folder},
                 {"VERBCHECK_SEED", std::to_string(trial.seed)},
                 {socket_variable, socket_name}} {
  Control& control = **this;
  control.slots[0].real_id = getpid();
  sched_getaffinity(0, sizeof(CpuSet), &as_cpu_set(control.slots[0].cpus));
  if (!is_on && conditions.preloads_device_files)
    variables_.emplace_back("LD_PRELOAD:", "libverbcheck_device_files.so");
  if (trial.cluster.link == LinkType::efa)
    variables_.emplace_back(efa::sysfs_variable, sysfs_.emplace(trial.cluster).root());
  if (!std::filesystem::exists(runtime_in(conditions.library_folder))) return;

  // The length of the environment decides where the stack begins, so slashes make up for shorter numbers.
  const std::string path = fmt::format("/proc/{:/>8}/fd/{:/>8}", getpid(), memory_.get());
  const std::string runtime = runtime_in(conditions.library_folder);
  // With rseq, the C library would learn the real CPU without asking.
  variables_.insert(
      variables_.end(),
      {{control_variable, path}, {"LD_AUDIT:", runtime}, {"GLIBC_TUNABLES:", "glibc.pthread.rseq=0"}});
  const std::array needed{control_variable + ("=" + path), "LD_AUDIT=" + runtime,
                          socket_variable + ("=" + socket_name)};
  for (std::size_t i = 0; i < needed.size(); ++i)
    needed[i].copy(control.environment[i].data(), control.environment[i].size() - 1);
  conditions.library_folder.copy(control.library_folder.data(), control.library_folder.size() - 1);
  if (!is_on) return;  // With no slot, the runtime only chooses the libraries.

  // Runs of other commands may go on at the same time, and must not come upon the same names.
  Digest key;
  for (const std::string& word : trial.command) key.add(word);
  claim_ids(key.value() % id_blocks + trial.seed % id_blocks_of_a_command);
  key.add(trial.seed);
  static const std::uint64_t khz = counter_khz();
  control.tsc_khz = khz;
  control.next_port = static_cast<std::uint16_t>(key.value());
  control.keeps_true_times = trial.friendly;
  control.has_other_jobs = conditions.job.has_value();
  control.lets_debugger_attach = conditions.at_failure != nullptr;
  file_of(trial.command.front()).copy(control.held_file.data(), control.held_file.size() - 1);
  control.last_slot = command_slot;
  control.slots_used = command_slot + 1;
  ThreadSlot& command = control.slots[command_slot];
  command.process = command_slot;
  command.cpus = control.slots[0].cpus;
  command.random_state = key.value();
  trial.command.front().copy(command.program.data(), command.program.size() - 1);
  command.is_execing = true;
  command.turn = ThreadSlot::threads_turn;
  note_inherited_files(conditions);
  pin(conditions.job);
}

ControlMemory::~ControlMemory() { unpin(0); }

// Programs name files after their ids, so two runs must not have the same ones at the same time.
void ControlMemory::claim_ids(std::uint64_t key) {
  const auto until = std::chrono::steady_clock::now() + patience_for_ids;
  while (!claim_) {
    (*this)->first_id = static_cast<pid_t>(lowest_id + key % id_blocks * Control::max_threads);
    try {
      claim_ = listen_at(fmt::format("verbcheck-ids-{}", (*this)->first_id));
    } catch (const std::system_error& failure) {
      if (failure.code().value() != EADDRINUSE) throw;
      if (std::chrono::steady_clock::now() < until) {
        std::this_thread::sleep_for(2ms);
      } else {
        (*this)->note(Escape::ids_in_use);
        ++key;
      }
    }
  }
}

void ControlMemory::note_inherited_files(const Conditions& conditions) const {
  const auto note = [this](int file) {
    // Eventfds and their kin have no type, and all the same inode.
    struct stat status {};
    if (fstat(file, &status) == 0 && (status.st_mode & S_IFMT) != 0)
      (*this)->inherited.add({status.st_dev, status.st_ino});
  };
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int file = std::stoi(entry.path().filename());
    if (fcntl(file, F_GETFD) == 0) note(file);
  }
  for (const int file : {conditions.input, conditions.output, conditions.errors}) note(file);
}

void ControlMemory::pin(std::optional<unsigned> job) const {
  const cpu_set_t& allowed = as_cpu_set((*this)->slots[0].cpus);
  int cpu = sched_getcpu();
  if (job && CPU_COUNT(&allowed) > 0) {
    cpu = -1;
    for (unsigned left = *job % CPU_COUNT(&allowed) + 1; left > 0;)
      left -= CPU_ISSET(++cpu, &allowed) ? 1 : 0;
  }
  keep_to(cpu, 0);
}

void ControlMemory::pin_with(pid_t thread) const {
  const int cpu = sched_getcpu();
  for (const pid_t each : {0, thread}) keep_to(cpu, each);
}

void ControlMemory::enter() const {
  if (!is_on_) return;
  (*this)->slots[command_slot].real_id = getpid();
  if (personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE) < 0) (*this)->note(Escape::random_addresses);
}

void ControlMemory::unpin(pid_t thread) const {
  sched_setaffinity(thread, sizeof(CpuSet), &as_cpu_set((*this)->slots[0].cpus));
}

void ControlMemory::remove_shared_memory_files() const {
  for (auto name : (*this)->shared_memory_files.items) {
    name.back() = '\0';
    if (std::string_view(name.data()).starts_with("/dev/shm/")) unlink(name.data());
  }
}

}  // namespace verbcheck::exec
