#include "cli/exec/jobs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <fstream>
#include <set>

#include "cli/exec/loading_ahead.hpp"
#include "cli/interrupt.hpp"
#include "cli/program.hpp"
#include "exec/supervisor/process_tree.hpp"
#include "files/json.hpp"

namespace verbcheck::exec {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, function, file, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Who, program, pid, thread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Witness, role, is_state, who, stack)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, message, witnesses, count)
}  // namespace verbcheck::exec

namespace verbcheck::cli {
namespace {

using Clock = LoadingAhead::Clock;
using exec::checked;
using exec::Descriptor;

constexpr std::size_t most_notes_kept = 12;

// What the jobs have in common. Only the one whose seed is next to be counted writes the totals.
struct Shared {
  std::atomic<std::uint64_t> started;
  SharedCount counted;
  SharedCount jobs_running;
  std::atomic<pid_t> concluder;
  std::uint64_t requests;
  std::uint64_t contexts;
  bool tested_nothing;
  LoadingAhead loading_ahead;
};

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

void pour(const Descriptor& from, int to) {
  std::array<char, 1 << 16> chunk{};
  lseek(from.get(), 0, SEEK_SET);
  for (ssize_t size = 0; (size = read(from.get(), chunk.data(), chunk.size())) > 0;) {
    for (ssize_t done = 0, more = 0; done < size; done += more) {
      if ((more = write(to, chunk.data() + done, size - done)) <= 0) return;
    }
  }
}

bool admit(const std::string& note, std::set<std::string>& kept) {
  return kept.size() < most_notes_kept && kept.insert(exec::without_digits(note)).second;
}

class Job {
 public:
  Job(Shared& shared, const Descriptor& remarks, const exec::Conditions& conditions, bool only_loads_ahead)
      : shared_(shared), remarks_(remarks), conditions_(conditions), only_loads_ahead_(only_loads_ahead) {}

  // Returns the exit status if it is this job that has concluded.
  int work(exec::Trial trial, std::uint64_t count, const std::function<int(Tally, LastRun)>& conclude) {
    const std::uint64_t first_seed = trial.seed;
    // The first run shows whether the program can be loaded ahead.
    if (only_loads_ahead_) await_count(shared_.counted, [](std::uint32_t seeds) { return seeds != 0; });
    while (!only_loads_ahead_ || shared_.loading_ahead.is_on()) {
      const std::uint64_t index = shared_.started++;
      if (index >= count) break;
      trial.seed = first_seed + index;
      LastRun run = run_and_count(trial, index);
      if (run.result.passed() && index + 1 < count) {
        keep_remarks(run.result);
        ++shared_.counted;
        exec::wake_all(shared_.counted);
        continue;
      }
      await_the_others();
      return conclude(tally(index + 1), std::move(run));
    }
    return 0;
  }

 private:
  LastRun run_and_count(const exec::Trial& trial, std::uint64_t index) {
    const Turn turn{shared_.counted, static_cast<std::uint32_t>(index)};
    exec::Conditions conditions = conditions_;
    std::array<Descriptor, 2> held_back;
    if (conditions.job) {
      for (Descriptor& file : held_back) file = exec::shareable_memory(0);
      conditions.output = held_back[0].get();
      conditions.errors = held_back[1].get();
    }
    Clock::time_point start = Clock::now();
    LastRun run{trial, conditions_};
    try {
      run.result = conditions.job ? exec::run_trial(trial, conditions)
                                  : shared_.loading_ahead.run_in_turn(trial, conditions, turn, start);
    } catch (const std::exception&) {
      turn.await();
      await_the_others();
      throw;
    }
    run.real_time = Clock::now() - start;
    turn.await();
    if (conditions.job) {
      pour(held_back[0],
           conditions_.output == exec::Conditions::inherit ? STDOUT_FILENO : conditions_.output);
      pour(held_back[1], STDERR_FILENO);
    }
    shared_.requests += run.result.requests;
    shared_.contexts += run.result.contexts;
    shared_.tested_nothing |= !run.result.used_library;
    shared_.loading_ahead.note_end(Clock::now());
    run.conditions.job.reset();
    return run;
  }

  // Their runs could hold ports and files that a failure needs to come back.
  void await_the_others() const {
    shared_.concluder = getpid();
    kill(getppid(), SIGCHLD);
    await_count(shared_.jobs_running, [](std::uint32_t jobs) { return jobs <= 1; });
  }

  // Each is a JSON value: an escape is a string, and a note an object.
  void keep_remarks(const exec::TrialResult& result) {
    std::string text;
    for (const std::string& escape : result.escapes) {
      if (kept_escapes_.insert(escape).second) text += files::json_text(escape);
    }
    for (const exec::Report& note : result.notes) {
      if (admit(note.message, kept_notes_))
        text += files::json_text(nlohmann::json(result.findings.explain(note)));
    }
    if (!text.empty()) checked(write(remarks_.get(), text.data(), text.size()), "write");
  }

  Tally tally(std::uint64_t runs) const {
    Tally tally{runs, shared_.requests, shared_.contexts, shared_.tested_nothing};
    std::ifstream remarks(path_of(remarks_));
    std::set<std::string> notes;  // So that they do not depend on which job had which seed.
    for (nlohmann::json remark; (remarks >> std::ws).good();) {
      remarks >> remark;
      if (remark.is_string()) {
        remark.get_to(tally.escapes.emplace_back());
      } else if (auto note = remark.get<exec::Finding>(); admit(note.message, notes)) {
        tally.notes.push_back(std::move(note));
      }
    }
    return tally;
  }

  Shared& shared_;
  const Descriptor& remarks_;
  exec::Conditions conditions_;
  bool only_loads_ahead_;  // It is there for nothing else, and takes no seed once that is off.
  std::set<std::string> kept_escapes_;
  std::set<std::string> kept_notes_;
};

bool is_in_foreground() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return tcgetpgrp(terminal.get()) == getpgrp();
}

// Passes signals on, and returns the status of the job that has concluded.
int watch(std::set<pid_t> jobs, Shared& shared, const sigset_t& signals) {
  std::optional<int> status;
  bool has_passed_on_flag = false;
  while (!jobs.empty()) {
    const timespec tick{.tv_nsec = 50'000'000};
    siginfo_t info{};
    int signal = sigtimedwait(&signals, &info, &tick);
    if (interrupt_flag() && !std::exchange(has_passed_on_flag, true)) signal = SIGINT;
    int ending = 0;
    for (pid_t child = 0; (child = waitpid(-1, &ending, WNOHANG)) > 0;) {
      if (jobs.erase(child) == 0) continue;
      if (WIFSIGNALED(ending))
        std::fprintf(stderr, "verbcheck: the supervisor was ended by signal %d\n", WTERMSIG(ending));
      if (child == shared.concluder || ending != 0) status = status.value_or(exec::shell_status(ending));
      --shared.jobs_running;
      exec::wake_all(shared.jobs_running);
    }
    for (const pid_t job : jobs) {
      const bool is_needless = status || (shared.concluder != 0 && job != shared.concluder);
      const bool has_had_it = info.si_code == SI_KERNEL && getpgid(job) == getpgrp();  // From the terminal.
      if (is_needless || (signal > 0 && signal != SIGCHLD && !has_had_it))
        kill(job, is_needless ? exec::abandon_signal : signal);
    }
  }
  exec::kill_descendants();
  return status.value_or(exec::status_of_signal(exec::abandon_signal));
}

}  // namespace

int run_seeds(const exec::Trial& first, const exec::Conditions& conditions, std::uint64_t count, Cores cores,
              const std::function<int(Tally, LastRun)>& conclude) {
  const auto jobs = static_cast<unsigned>(std::min<std::uint64_t>(cores.count, count));
  const bool side_by_side = jobs > 1 && cores.run_side_by_side;
  const exec::Mapping mapping(exec::shareable_memory(sizeof(Shared)));
  auto& shared = *new (mapping.data()) Shared{};
  shared.jobs_running = jobs;
  if (jobs == 1) shared.loading_ahead.turn_off();
  const Descriptor remarks = exec::shareable_memory(0);
  const Descriptor ports = exec::shareable_memory(0);
  const Descriptor nothing(checked(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));

  std::signal(SIGCHLD, SIG_DFL);  // Where it is ignored, children leave no status.
  const sigset_t signals = exec::signals_to_supervisor();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  checked(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  const pid_t watcher = getpid();
  const off_t input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
  std::set<pid_t> started;
  for (unsigned number = 0; number < jobs; ++number) {
    const pid_t job = checked(fork(), "fork");
    started.insert(job);
    if (job != 0) continue;
    prctl(PR_SET_PDEATHSIG, exec::abandon_signal);
    // It must outlive a kill of the whole group, to end the rest. But only that group may read the terminal.
    if (!is_in_foreground()) setpgid(0, 0);
    std::signal(SIGPIPE, SIG_IGN);
    exec::Conditions own = conditions;
    // A lock belongs to an opening of the file, so each job has its own.
    const Descriptor port_lock(open(path_of(ports).c_str(), O_RDONLY | O_CLOEXEC));
    if (side_by_side) {
      own.job = number;
      own.port_lock = port_lock.get();
      own.input = nothing.get();
    } else if (input_offset >= 0) {
      own.input_offset = input_offset;
    }
    _exit(status_or_complaint([&] {
      try {
        return getppid() == watcher
                   ? Job(shared, remarks, own, !side_by_side && number > 0).work(first, count, conclude)
                   : 0;
      } catch (const exec::Abandoned&) {
        return 0;
      }
    }));
  }
  return watch(started, shared, signals);
}

}  // namespace verbcheck::cli
