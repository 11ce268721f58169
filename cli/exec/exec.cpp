#include "cli/exec/exec.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cstring>

#include "cli/console.hpp"
#include "cli/exec/cluster.hpp"
#include "cli/exec/report.hpp"
#include "cli/installation.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/run_sim.hpp"
#include "files/cache.hpp"
#include "files/escape.hpp"
#include "files/output.hpp"
#include "files/paths.hpp"
#include "report/subject.hpp"
#include "report/timeline.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option allow_option{"--allow", "KIND",
                              "Go on after a buffer-in-use, a completion-error or a send-queue-full", true};
constexpr Option friendly_option{"--friendly", "",
                                 "Delay, reorder and switch nothing; limits and checks stay"};
constexpr Option device_files_option{
    "--device-files", "", "Where threads run freely, pretend that the kernel has the device's files"};
constexpr Option seeds_option{repeat_option.name, "N",
                              "Try N seeds in turn, and stop at the first that fails"};
constexpr Option run_limit_option{time_limit_option.name, "TIME",
                                  "Stop a run that takes more real time, such as 30s"};
constexpr Option stall_limit_option{"--stall-limit", "TIME",
                                    "How long threads may only wait, in simulated time (default: 120s)"};
constexpr Option real_time_option{"--real-time", "",
                                  "Let threads run freely and on real time; nothing repeats"};
constexpr Option no_shrink_option{"--no-shrink", "",
                                  "Do not run the command again to find the causes of a failure"};
constexpr Option fault_option{"--fault", "KIND", "Let the seed inject faults of this kind, such as port-flap",
                              true};
constexpr Option fault_budget_option{"--fault-budget", "N", "The most faults in one run (default: 1)"};

// Those that decide what a run does.
const Options run_options{profile_option,   assume_option,    without_option,      allow_option,
                          friendly_option,  nodes_option,     nics_option,         link_layer_option,
                          memlock_option,   fault_option,     fault_budget_option, stall_limit_option,
                          run_limit_option, real_time_option, device_files_option, cluster_option};

template <class Enum>
EnumSet<Enum> kinds_in(const Arguments& arguments, const Option& option, EnumSet<Enum> offered,
                       std::string_view what) {
  EnumSet<Enum> kinds;
  for (const std::string& name : arguments.all(option)) {
    const std::optional<Enum> kind = named<Enum>(name);
    if (!kind || !offered.has(*kind))
      throw files::InputError({std::string(option.name)},
                              files::unknown_name(what, name, report::names_in(offered)));
    kinds.add(*kind);
  }
  return kinds;
}

void warn_of_idle_faults(const exec::Trial& trial) {
  const model::ChoiceKinds of_links =
      trial.faults - model::ChoiceKinds{model::ChoiceKind::dead_peer, model::ChoiceKind::failed_call};
  const std::vector<NodeInfo>& nodes = trial.cluster.nodes;
  if (of_links.empty() || nodes.size() > 1 || nodes.front().hardware.nic_count > 1) return;
  warn(fmt::format("--fault {} cannot happen, since no traffic of a single NIC crosses a link; add --nodes 2",
                   report::names_in(of_links).front()));
}

exec::Trial trial_in(const Arguments& arguments) {
  const model::Profile profile = profile_with_link(arguments);
  exec::Trial trial{.command = arguments.operands,
                    .device = profile.device,
                    .costs = profile.costs,
                    .cluster = cluster_in(arguments, profile.link),
                    .allowed = kinds_in(arguments, allow_option, exec::allowable, "kind to allow"),
                    .faults = kinds_in(arguments, fault_option, model::fault_choices, "fault"),
                    .fault_budget = static_cast<std::uint32_t>(
                        arguments.count(fault_budget_option, 0, 1'000'000).value_or(1)),
                    .seed = arguments.count(seed_option).value_or(0),
                    .friendly = arguments.has(friendly_option),
                    .real_time = arguments.has(real_time_option)};
  if (trial.faults.empty()) arguments.refuse({fault_budget_option}, "needs --fault");
  trial.stall_limit = arguments.time(stall_limit_option).value_or(trial.stall_limit);
  warn_of_idle_faults(trial);
  return trial;
}

exec::Conditions conditions_in(const Arguments& arguments) {
  exec::Conditions conditions{.library_folder = files::folder_of(own_library("libibverbs.so.1")),
                              .time_limit = arguments.time(run_limit_option),
                              .preloads_device_files = arguments.has(device_files_option)};
  conditions.keeps_timeline = arguments.has(timeline_option);
  if (conditions.library_folder.find_first_of(":;") != std::string::npos) {
    throw EnvironmentError("the loader cannot search " + conditions.library_folder +
                           ", since its name has a colon or a semicolon");
  }
  if (std::ranges::count(arguments.outputs, "-") != 0) conditions.output = STDERR_FILENO;
  return conditions;
}

std::string rerun_command(const Arguments& arguments, std::uint64_t seed) {
  std::string text = files::shell_word(arguments.program) + " exec --seed " + std::to_string(seed);
  for (const Option& option : run_options) {
    if (option.value.empty() && arguments.has(option)) text += " " + std::string(option.name);
    for (const std::string& value : option.value.empty() ? std::vector<std::string>() : arguments.all(option))
      text += " " + std::string(option.name) + " " + files::shell_word(value);
  }
  text += " --";
  for (const std::string& word : arguments.operands) text += " " + files::shell_word(word);
  return text;
}

// To --trace, or for a failure to the user's cache. Returns the command that replays it.
std::string save_trace(const Arguments& arguments, const exec::Investigation& run) {
  std::optional<std::string> path = arguments.text(trace_option);
  if (path) {
    files::write_output(*path, exec_trace_text(run));
  } else if (run.is_shrunk) {
    path = files::write_to_cache(fmt::format("exec-{:016x}.trace.json", run.result.digest),
                                 exec_trace_text(run));
  }
  return path && *path != "-" ? files::shell_word(arguments.program) + " replay " + files::shell_word(*path)
                              : "";
}

int conclude(const Arguments& arguments, Tally tally, LastRun run, Nanoseconds real_time) {
  using End = exec::TrialResult::End;
  const bool has_failed =
      !run.result.passed() && (run.result.end == End::exited || run.result.end == End::violation);
  ExecOutcome outcome{std::move(tally), {run.trial}, real_time, rerun_command(arguments, run.trial.seed)};
  if (const std::optional<std::string> path = arguments.text(timeline_option)) {
    const model::Timeline& timeline = run.result.timeline;
    save_timeline(*path, report::timeline_json(run.trial.cluster.nodes, timeline), timeline);
  }
  if (has_failed && run.result.used_library && !run.trial.real_time && !arguments.has(no_shrink_option)) {
    if (!run.result.decisions.empty()) {
      const std::string_view what = run.result.end == End::violation ? name_of(run.result.kind) : "failure";
      fmt::print(stderr, "verbcheck: {} with seed {}; running it again to find the causes\n", what,
                 run.trial.seed);
    }
    outcome.last = exec::investigate(run.trial, run.conditions, std::move(run.result), run.real_time);
  } else {
    outcome.last.result = std::move(run.result);
  }
  outcome.replay_command = save_trace(arguments, outcome.last);
  return report_exec(arguments, "exec", outcome);
}

int execute(const Arguments& arguments) {
  const auto start = std::chrono::steady_clock::now();
  const unsigned jobs = chosen_jobs(arguments, 0);
  const Cores cores = arguments.has(jobs_option) ? Cores{jobs, true} : Cores{std::min(jobs, 2U)};
  return run_seeds(trial_in(arguments), conditions_in(arguments),
                   arguments.count(seeds_option, 1).value_or(1), cores, [&](Tally tally, LastRun run) {
                     return conclude(arguments, std::move(tally), std::move(run),
                                     std::chrono::steady_clock::now() - start);
                   });
}

// Ctrl-C belongs to gdb meanwhile.
void attach_gdb(int thread) {
  const std::string id = std::to_string(thread);
  std::array words{"gdb",
                   "-q",
                   "-ex",
                   "handle SIGSYS SIGSEGV nostop noprint pass",
                   "-p",
                   id.c_str(),
                   "-ex",
                   "backtrace",
                   static_cast<const char*>(nullptr)};
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t gdb = 0;
  const int error =
      posix_spawnp(&gdb, words[0], nullptr, &attributes, const_cast<char**>(words.data()), environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw EnvironmentError(fmt::format("cannot run gdb: {}", std::strerror(error)));
  TEMP_FAILURE_RETRY(waitpid(gdb, nullptr, 0));
}

}  // namespace

int replay_exec(const Arguments& arguments, const ExecTrace& trace) {
  on_stop(nullptr);
  exec::Conditions conditions = conditions_in(arguments);
  conditions.explains = true;
  conditions.expected_checkpoints = trace.checkpoints;
  conditions.failing_status = trace.blamed_status;
  if (arguments.has(gdb_option)) conditions.at_failure = attach_gdb;
  return run_seeds(trace.trial, conditions, 1, {}, [&](Tally tally, LastRun run) {
    const bool is_same = !run.result.divergence;
    return report_exec(arguments, "replay",
                       {std::move(tally),
                        {trace.trial, std::move(run.result), is_same && trace.is_shrunk, trace.is_minimal,
                         is_same ? trace.guarantees : Guarantees{}},
                        run.real_time});
  });
}

Command exec_command() {
  Options options = run_options;
  options.insert(options.end(), {seed_option, seeds_option, jobs_option, no_shrink_option, trace_option,
                                 json_option, junit_option, html_option, timeline_option});
  return {
      "exec",
      "Test unmodified verbs programs on a simulated cluster",
      "The command and all its children get a replacement libibverbs and librdmacm, and run one thread at a "
      "time, in simulated time. The seed fixes the whole run: it delays and reorders as far as the profile "
      "allows, and switches threads. A failure is run again until its few causes are known. This is "
      "testing, not proof. The exit status is the command's, or 1 on a violation or a deadlock, or 3 at the "
      "time limit or if nothing was tested.",
      {"COMMAND", 1, Operands::any_number, true},
      options,
      {{"verbcheck exec -- ibv_devinfo -v", "Show the device"},
       {"verbcheck exec --repeat 100 --trace bug.trace.json -- ./transport_test",
        "Try a test with 100 seeds"},
       {"verbcheck exec --nodes 2 --fault port-flap --repeat 100 -- ./start-both-ends.sh",
        "Put two processes on two nodes, and let a port go down and come back"}},
      execute};
}

}  // namespace verbcheck::cli
