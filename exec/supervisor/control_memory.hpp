// The supervisor's side of Control, and what a command needs to come under it.
#pragma once

#include "exec/supervisor/efa_sysfs.hpp"
#include "exec/supervisor/trial.hpp"
#include "exec/wire/control.hpp"
#include "exec/wire/system.hpp"

namespace verbcheck::exec {

// Why this machine cannot keep programs under control, if it cannot.
std::optional<std::string> why_no_control(const std::string& library_folder);

// While it lives, the calling thread and what it starts keep to one core, where a turn passes fastest.
class ControlMemory {
 public:
  static constexpr std::uint32_t command_slot = 1;

  ControlMemory(const Trial& trial, const Conditions& conditions, const std::string& socket_name, bool is_on);
  ControlMemory(const ControlMemory&) = delete;
  ControlMemory& operator=(const ControlMemory&) = delete;
  // The processes must have ended.
  ~ControlMemory();

  Control& operator*() const { return *reinterpret_cast<Control*>(mapping_.data()); }
  Control* operator->() const { return &**this; }

  // As ProcessTree takes them.
  const std::vector<std::pair<std::string, std::string>>& variables() const { return variables_; }
  // For the command's process, before it starts its program.
  void enter() const;
  // Lets that thread use all cores again. 0 is the caller.
  void unpin(pid_t thread) const;
  // Keeps the caller to the core that it is on now, and moves that thread there.
  void pin_with(pid_t thread) const;
  // For a run whose processes were killed, and so could not.
  void remove_shared_memory_files() const;

 private:
  void claim_ids(std::uint64_t key);
  void note_inherited_files(const Conditions& conditions) const;
  void pin(std::optional<unsigned> job) const;

  bool is_on_;
  Descriptor memory_;
  Mapping mapping_;
  Descriptor claim_;
  std::vector<std::pair<std::string, std::string>> variables_;
  std::optional<EfaSysfs> sysfs_;
};

}  // namespace verbcheck::exec
