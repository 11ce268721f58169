// One run of a command, with the replacement libraries and in simulated time.
//
// One thread of the whole process tree runs at a time, on a real CPU. So a seed explores what a device may do
// and where threads are switched, but not the orders of a CPU's own accesses.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/device/cluster.hpp"
#include "exec/device/findings.hpp"
#include "exec/device/history.hpp"
#include "model/fabric/chooser.hpp"
#include "model/fabric/timeline.hpp"
#include "model/profiles/costs.hpp"
#include "transport/device_traits.hpp"

namespace verbcheck::exec {

inline constexpr ViolationKinds allowable{ViolationKind::buffer_in_use, ViolationKind::completion_error,
                                          ViolationKind::send_queue_full};

// All that decides what a run does. A trace holds it.
struct Trial {
  std::vector<std::string> command;
  DeviceTraits device;
  model::Costs costs;
  Cluster cluster;
  ViolationKinds allowed;
  model::ChoiceKinds faults;
  std::uint32_t fault_budget = 1;
  std::uint64_t seed = 0;
  bool friendly = false;  // No delays, splits or switches.
  // In place of what the seed would choose. It still fixes process ids and random bytes.
  std::optional<std::vector<model::Decision>> script;
  Nanoseconds stall_limit = std::chrono::seconds(120);
  bool real_time = false;  // Threads run freely, and the device keeps up with the real clock.
};

// How it is run.
struct Conditions {
  static constexpr int inherit = -1;

  std::string library_folder;
  std::optional<Nanoseconds> time_limit;  // On the real clock.
  bool preloads_device_files = false;     // Where there is no control.
  int input = inherit;
  std::optional<std::int64_t> input_offset;  // Where each run begins to read it, if it is a file.
  int output = inherit;
  int errors = inherit;
  int drain = -1;  // A pipe that does not block, and whose bytes are thrown away.

  std::optional<unsigned> job;  // Its number, if others run beside it.
  int port_lock = -1;           // A file that such a job locks before it uses a port that it has not picked.
  // Called when the command's program is loaded, before any of its own code runs. The time in it does not
  // count. It is not called for a program that cannot be stopped there, such as a static one.
  std::function<void()> before_start;
  // Called before the run lists the machine's processes, and when a program outside control may do so.
  std::function<void()> before_listing;

  bool explains = false;  // Keeps the causes and the history.
  bool keeps_timeline = false;
  std::vector<std::uint32_t> expected_checkpoints;  // Of the run that this one repeats.
  // Gets the real id of the thread that fails, while all processes are still there.
  std::function<void(int thread)> at_failure;
  int failing_status = 0;  // The blamed_status of the run that this one repeats.
};

// A decision that was taken, in words.
struct ExplainedCause {
  model::ChoiceKind kind{};
  Report report;
};

struct TrialResult {
  enum class End : std::uint8_t { exited, violation, time_limit, interrupted };

  bool passed() const { return end == End::exited && status == 0; }

  End end = End::exited;
  int status = 0;         // The command's, as a shell gives it.
  int blamed_status = 0;  // That of the process whose failure the command has passed on.
  ViolationKind kind{};   // Of a violation.
  Report failure;
  // What may explain a failure, or hide one: refused calls, lost messages, what was stuck, who was killed.
  std::vector<Report> notes;
  std::vector<std::string> escapes;  // What had a say beside the seed.
  std::optional<Report> divergence;  // Where it first differed from the expected checkpoints.

  bool used_library = false;
  std::uint64_t contexts = 0;  // How often a device was opened.
  std::uint64_t requests = 0;
  double time_ns = 0;
  std::uint64_t digest = 0;
  std::vector<std::uint32_t> checkpoints;
  std::vector<model::Decision> decisions;

  // These only if it was asked to explain.
  std::vector<ExplainedCause> causes;
  std::vector<double> decision_times;
  std::vector<RequestStep> request_steps;
  std::vector<ThreadEvent> thread_steps;
  model::Timeline timeline;

  Findings findings;  // What the callers and sites above stand for.
};

// The calling process must have no other children and no other threads, and must block the signals of
// signals_to_supervisor. When this returns, no descendant is left. Throws an InputError if there is no such
// command.
TrialResult run_trial(const Trial& trial, const Conditions& conditions);

}  // namespace verbcheck::exec
