#include "exec/supervisor/investigation.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "exec/wire/system.hpp"
#include "model/fabric/shrinker.hpp"

namespace verbcheck::exec {
namespace {

using namespace std::chrono_literals;
using End = TrialResult::End;

// For shrinking, and again for the guarantees: a slow command gets fewer runs, but enough to try each
// guarantee and confirm one.
constexpr Nanoseconds shortest_search = 45s;
constexpr Nanoseconds longest_search = 10min;
constexpr int runs_in_a_search = 60;
constexpr std::size_t most_runs = 400;
// A guarantee that merely shifts the times hides a failure from one schedule, but not from this many seeds
// more.
constexpr std::uint64_t seeds_to_confirm = 8;

// The messages have counts and times in them, which shrinking changes.
bool fails_alike(const TrialResult& a, const TrialResult& b) {
  if (a.end != b.end || (a.end == End::violation ? a.kind != b.kind : a.status != b.status)) return false;
  if (a.end == End::violation && a.kind == ViolationKind::deadlock) return true;
  const auto place = [](const TrialResult& run) {
    return run.failure.clues.empty() ? Site::none : run.failure.clues.front().caller.site;
  };
  return place(a) == place(b);
}

bool is_stream(int file, int otherwise) {
  file = file == Conditions::inherit ? otherwise : file;
  struct stat status {};
  return isatty(file) == 1 ||
         (fstat(file, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)));
}

class Reruns {
 public:
  Reruns(const Conditions& first, Nanoseconds real_time)
      : search_time_(std::chrono::ceil<std::chrono::seconds>(
            std::clamp(runs_in_a_search * real_time, shortest_search, longest_search))),
        nowhere_(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null")),
        conditions_{.library_folder = first.library_folder,
                    .time_limit = std::min<Nanoseconds>(20 * real_time + 5s,
                                                        first.time_limit.value_or(Nanoseconds::max())),
                    .input = first.input,
                    .input_offset = first.input_offset,
                    .output = sink_like(first.output, STDOUT_FILENO),
                    .errors = sink_like(first.errors, STDERR_FILENO),
                    .drain = pipe_.read_end.get()} {
    constexpr int pipe_size = 1 << 20;
    fcntl(pipe_.read_end.get(), F_SETFL, O_NONBLOCK);
    fcntl(pipe_.read_end.get(), F_SETPIPE_SZ, pipe_size);
    // What the first run has read from a pipe or a terminal is gone.
    if (!first.input_offset) conditions_.input = nowhere_.get();
  }

  void begin_search() { deadline_ = std::chrono::steady_clock::now() + search_time_; }
  bool is_out_of_time() const { return std::chrono::steady_clock::now() >= deadline_; }

  // Nothing once the user has interrupted one, or the search is out of time.
  std::optional<TrialResult> run(const Trial& trial, bool explains = false) {
    if (is_interrupted_ || is_out_of_time()) return std::nullopt;
    conditions_.explains = explains;
    TrialResult result = run_trial(trial, conditions_);
    is_interrupted_ = result.end == End::interrupted;
    return is_interrupted_ ? std::nullopt : std::optional(std::move(result));
  }

 private:
  // Launchers such as mpirun treat a stream otherwise than a file, and a replay is to do what these runs do.
  int sink_like(int file, int otherwise) const {
    return is_stream(file, otherwise) ? pipe_.write_end.get() : nowhere_.get();
  }

  std::chrono::seconds search_time_;
  Pipe pipe_ = open_pipe();
  Descriptor nowhere_;
  Conditions conditions_;
  std::chrono::steady_clock::time_point deadline_;
  bool is_interrupted_ = false;
};

// Most failures need decisions of only one kind, and those of the others shift them about. So whole kinds go
// first.
model::ShrunkDecisions shrink(std::vector<model::Decision> decisions,
                              const std::function<bool(const std::vector<model::Decision>&)>& still_fails) {
  if (decisions.empty() || still_fails({})) return {.is_minimal = true};
  for (const model::ChoiceKind kind : all_of<model::ChoiceKind>()) {
    std::vector<model::Decision> others = decisions;
    const std::size_t gone =
        std::erase_if(others, [kind](const model::Decision& any) { return any.key.kind == kind; });
    if (gone > 1 && !others.empty() && still_fails(others)) decisions = std::move(others);
  }
  return model::shrink_decisions(
      std::move(decisions),
      [&](const std::vector<model::Decision>& some) { return !some.empty() && still_fails(some); },
      most_runs);
}

bool rules_out(Guarantee guarantee, Trial trial, const TrialResult& failed, Reruns& reruns) {
  trial.device.guarantees.add(guarantee);
  if (const std::optional<TrialResult> run = reruns.run(trial); !run || !run->passed()) return false;
  trial.script.reset();
  for (std::uint64_t more = 0; more <= (trial.friendly ? 0 : seeds_to_confirm); ++more, ++trial.seed) {
    if (const std::optional<TrialResult> run = reruns.run(trial); !run || fails_alike(*run, failed))
      return false;
  }
  return true;
}

Guarantees find_guarantees(const Trial& scripted, const TrialResult& failed, Reruns& reruns) {
  using model::ChoiceKind;
  constexpr model::ChoiceKinds of_device{ChoiceKind::delay, ChoiceKind::split, ChoiceKind::second_store};
  const bool device_had_a_part = std::ranges::any_of(
      *scripted.script, [&](const model::Decision& any) { return of_device.has(any.key.kind); });
  // A hang takes long to run, and one on a device that keeps every order has another cause.
  const bool is_hang = failed.end == End::violation && failed.kind == ViolationKind::deadlock;
  Guarantees found;
  // Nor is one sought where the run may not repeat: the failure could go away by chance.
  if (failed.requests == 0 || (!device_had_a_part && (is_hang || !failed.escapes.empty()))) return found;
  for (const Guarantee guarantee : all_of<Guarantee>()) {
    if (!scripted.device.guarantees.has(guarantee) && rules_out(guarantee, scripted, failed, reruns))
      found.add(guarantee);
  }
  return found;
}

}  // namespace

Investigation investigate(const Trial& trial, const Conditions& conditions, TrialResult failed,
                          Nanoseconds real_time) {
  Reruns reruns(conditions, real_time);
  Trial scripted = trial;
  std::optional<TrialResult> latest;  // That has failed alike.
  const auto still_fails = [&](const std::vector<model::Decision>& decisions) {
    scripted.script = decisions;
    // A run with so few decisions may be the one to report. Explaining it now saves running it again.
    std::optional<TrialResult> run = reruns.run(scripted, decisions.size() <= 1);
    if (!run || !fails_alike(*run, failed)) return false;
    latest = decisions.size() <= 1 ? std::move(run) : std::nullopt;
    return true;
  };
  reruns.begin_search();
  const model::ShrunkDecisions shrunk = shrink(failed.decisions, still_fails);
  const bool is_minimal = shrunk.is_minimal && !reruns.is_out_of_time();

  reruns.begin_search();
  scripted.script = shrunk.decisions;
  const bool is_plain_hang =
      failed.decisions.empty() && failed.end == End::violation && failed.kind == ViolationKind::deadlock;
  if (is_plain_hang) return {scripted, std::move(failed), true, true};
  if (!latest) latest = reruns.run(scripted, true);
  if (!latest || !fails_alike(*latest, failed)) {
    if (latest && failed.escapes.empty())
      failed.escapes.emplace_back(
          "the failure did not come back under the same choices, so the command depends on "
          "something else, such as files that an earlier run has left");
    scripted.script = failed.decisions;
    return {scripted, std::move(failed)};
  }
  const Guarantees guarantees = find_guarantees(scripted, *latest, reruns);
  for (std::string& escape : failed.escapes) {
    if (std::ranges::count(latest->escapes, escape) == 0) latest->escapes.push_back(std::move(escape));
  }
  return {scripted, std::move(*latest), true, is_minimal, guarantees};
}

}  // namespace verbcheck::exec
