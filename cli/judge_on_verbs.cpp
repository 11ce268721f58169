// Tests an entry on a real device, and compares what the device did with the model.
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "cli/evidence.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/run_verbs.hpp"
#include "cli/searching.hpp"
#include "files/quantity.hpp"
#include "real/ranks/team.hpp"
#include "real/unsupported.hpp"

namespace verbcheck::cli {
namespace {

using report::TestResult;
using report::TestStatus;

constexpr std::uint64_t default_repeats_on_verbs = 10;
constexpr std::chrono::seconds default_wait_for_a_violation(2);
constexpr std::chrono::seconds time_to_consult_the_model(10);

// An entry, with what the model has said of it. A search can take seconds, so each device gets only one.
class SearchedTest : public TestCase {
 public:
  explicit SearchedTest(const TestCase& test) : TestCase(test) {}

  const model::SearchResult& search_on(const DeviceTraits& device) {
    const auto known = std::ranges::find(searches_, device, &Search::first);
    if (known != searches_.end()) return known->second;
    model::SearchOptions options = search_options(arguments);
    options.shrink = false;
    options.time_limit = time_to_consult_the_model;
    options.enough = [](const model::Findings&) { return false; };
    return searches_.emplace_back(device, model::search(subject.program(), device, options)).second;
  }

  bool can_hang_on(const DeviceTraits& device) {
    return Evidence(search_on(device).findings).kinds.has(ViolationKind::deadlock);
  }

 private:
  using Search = std::pair<DeviceTraits, model::SearchResult>;
  std::deque<Search> searches_;
};

// Compares what the hardware did with all executions of the model on a profile with the device's own traits.
struct ModelsView {
  std::optional<std::string> impossible;
  std::optional<std::string> why_not_made;
};

ModelsView compare_with_model(SearchedTest& test, const DeviceTraits& device, const Evidence& seen) {
  if (seen.kinds.empty() && test.subject.program().layout().observed.empty()) return {};
  if (is_timed(test.entry)) return {.why_not_made = "the entry is for `run`"};

  const model::SearchResult& result = test.search_on(device);
  const Evidence allowed(result.findings);
  std::optional<std::string> beyond;
  for (const Outcome& outcome : seen.outcomes) {
    if (!outcome.empty() && !allowed.outcomes.contains(outcome)) beyond = test.subject.outcome_text(outcome);
  }
  if (!allowed.kinds.has_all(seen.kinds)) beyond = files::listed(report::names_in(seen.kinds), "and");
  if (!beyond) return {};

  if (allowed.kinds.meets(missed_by_devices))
    return {.why_not_made = "it stops at a violation that a device can miss, and so never gives " + *beyond};
  if (!result.exhaustive) return {.why_not_made = "its search was cut off before it found " + *beyond};
  return {.impossible = beyond};
}

bool needs_last_wqe_event(SearchedTest& test, const DeviceTraits& device) {
  const auto& features = test.subject.program().layout().features;
  const bool has_srq =
      std::ranges::any_of(features, [](const auto& use) { return use.feature == Feature::srq; });
  if (!has_srq || is_timed(test.entry)) return false;
  const auto can_hang = [&](bool reports_last_wqe) {
    DeviceTraits traits = device;
    traits.habits.reports_last_wqe = reports_last_wqe;
    return test.can_hang_on(traits);
  };
  return can_hang(false) && !can_hang(true);
}

std::optional<std::string> missing_guarantees(const TestCase& test, const DeviceTraits& device) {
  const Guarantees lacking = test.subject.profile.device.guarantees - device.guarantees;
  if (lacking.empty()) return std::nullopt;
  return "the device does not promise " + files::listed(report::names_in(lacking), "or");
}

std::optional<Remark> reason_to_skip(SearchedTest& test, const DeviceTraits& device) {
  const Subject& subject = test.subject;
  const std::vector<Remark> refusals = verbs_refusals(subject.program().layout(), device);
  if (!refusals.empty()) return refusals.front();
  // An entry for `run` is too long to be compared with `check` instead.
  if (const auto missing = missing_guarantees(test, device); missing && is_timed(test.entry))
    return Remark{Site::none, *missing};
  if (subject.profile.device.habits.reports_last_wqe && !device.habits.reports_last_wqe &&
      needs_last_wqe_event(test, device))
    return Remark{Site::none, "it waits for last_wqe_reached, which the device does not raise"};
  return std::nullopt;
}

// The model has one kind of device, so it may count only on what the devices of all ranks promise.
void keep_common_guarantees(real::Team& team, Guarantees& guarantees) {
  std::string own;
  for (const Guarantee guarantee : all_of<Guarantee>()) own += guarantees.has(guarantee) ? '1' : '0';
  for (const std::string& promises : team.all_gather(own)) {
    for (const Guarantee guarantee : all_of<Guarantee>()) {
      if (promises.at(index_of(guarantee)) != '1') guarantees -= {guarantee};
    }
  }
}

// For a result that contradicts the entry, and that the model gives with the device's traits. The device's
// habits are the cause only if the entry passes on its own profile.
std::optional<TestResult> put_down_to_habits(SearchedTest& test, const DeviceTraits& device,
                                             const std::string& wrong) {
  const DeviceTraits& wanted = test.subject.profile.device;
  const bool sees_failures = test.subject.program().layout().allowed.has(ViolationKind::completion_error);
  if (!sees_failures || device.habits == wanted.habits) return std::nullopt;
  const model::SearchResult& result = test.search_on(wanted);
  if (contradiction(test, Evidence(result.findings))) return std::nullopt;
  if (!result.exhaustive) {
    return ended(
        TestStatus::incomplete,
        wrong + "; `check` was cut off before it could tell whether the device's habits explain that");
  }
  return ended(TestStatus::skipped, fmt::format("the device reports failures differently from profile {}: {}",
                                                wanted.name, wrong));
}

// Where the model has a deadlock, such a device fails a request.
bool gave_up_waiting(const DeviceTraits& device, const RunResult& result) {
  return device.habits.times_out_without_receive && result.violation &&
         result.violation->kind == ViolationKind::completion_error &&
         std::string_view(result.violation->what()).ends_with(name_of(Status::retry_exc_err));
}

TestResult refuted(const std::string& impossible, const RunRequest& request, const BackendRun& run) {
  return ended(TestStatus::refuted,
               "THE DEVICE REFUTES THE MODEL: it gave " + impossible + ", which `check` forbids",
               run_report(request, run));
}

// What the entry expects does not hold for a device with fewer guarantees, but what the model says of that
// device must.
TestResult judge_by_model(SearchedTest& test, const DeviceTraits& device, const std::string& missing,
                          const RunRequest& request, const BackendRun& run) {
  const RunResult& result = run.result;
  Evidence seen(result);
  const bool hangs =
      (result.cut_off || gave_up_waiting(device, result)) && !interrupt_flag() && test.can_hang_on(device);
  if (hangs) seen.kinds = {};
  const auto [impossible, why_not_compared] = compare_with_model(test, device, seen);
  if (impossible) return refuted(*impossible, request, run);
  if (result.cut_off && !hangs)
    return ended(TestStatus::incomplete, *result.cut_off, run_report(request, run));
  if (why_not_compared)
    return ended(TestStatus::skipped, missing + ", and `check` cannot judge the run: " + *why_not_compared);
  const std::string gave = hangs              ? "a deadlock"
                           : result.violation ? std::string(name_of(result.violation->kind))
                                              : "no violation";
  return with_warnings(
      ended(TestStatus::compared,
            fmt::format("{}, so the entry does not apply. It gave {}, and nothing that `check` forbids on it",
                        missing, gave)),
      test.subject, result.warnings);
}

// A device cannot be asked for its habits, so `device` may have those of the entry's profile. But that
// profile may be of another kind of device altogether.
Habits usual_habits(const TestCase& test) {
  DeviceTraits wanted = test.subject.profile.device;
  // The backend enforces these.
  wanted.habits = {.frees_slots_unpolled = wanted.habits.frees_slots_unpolled,
                   .refuses_unaligned_atomics = wanted.habits.refuses_unaligned_atomics,
                   .reuses_queue_pairs = wanted.habits.reuses_queue_pairs};
  return verbs_device(test.arguments, wanted).habits;
}

// A device need not show every allowed behaviour, so an expected outcome that does not appear is no failure.
TestResult note_sightings(const TestCase& test, const RunResult& result) {
  const harness::Expectation& entry = test.entry;
  const std::optional<std::string> missing = omission(test, Evidence(result));
  // A device cannot tell a deadlock from a long wait.
  if (entry.violation == ViolationKind::deadlock && result.cut_off)
    return ended(TestStatus::observed, *result.cut_off);
  if (entry.violation || !entry.allowed.empty()) {
    if (!missing) return ended(TestStatus::observed);
    return ended(TestStatus::not_observed, *missing + " in " + files::counted(result.runs, "run"));
  }
  const bool has_figures = !entry.bounds.empty() || entry.bottleneck;
  return ended(TestStatus::passed,
               has_figures ? "its bounds are for the simulator, and are not checked here" : "");
}

}  // namespace

TestResult judge_on_verbs(const TestCase& test_case) {
  const auto& [arguments, subject, entry] = test_case;
  SearchedTest test(test_case);
  DeviceTraits device = verbs_device(arguments, subject.profile.device);
  // The backend itself then fails a datagram that is too long for the profile.
  if (!subject.program().layout().allowed.has(ViolationKind::completion_error))
    device.limits.max_datagram =
        std::min(device.limits.max_datagram, subject.profile.device.limits.max_datagram);
  const std::optional<Remark> reason = reason_to_skip(test, device);

  RunRequest request = request_for(test);
  if (!arguments.has(repeat_option) && !is_timed(entry)) request.repeat = default_repeats_on_verbs;
  if (entry.violation && !request.time_limit) request.time_limit = default_wait_for_a_violation;
  BackendRun run;
  try {
    require_support(subject);
    run = run_verbs(request, [&](real::Team& team) {
      if (reason) throw real::Unsupported({*reason});
      keep_common_guarantees(team, device.guarantees);
    });
  } catch (const real::Unsupported& refusal) {
    return ended(TestStatus::skipped, report::remark_text(subject, refusal.reasons.front()));
  } catch (const files::InputError& error) {
    // A fault such as the wrong number of ranks does not matter in an entry that would not be run.
    if (!reason || error.place.file.starts_with("--")) throw;
    return ended(TestStatus::skipped, report::remark_text(subject, *reason));
  }
  if (!run.reports) return ended(TestStatus::skipped, "the first rank judges it");
  if (const auto missing = missing_guarantees(test, device)) {
    TestResult result = judge_by_model(test, device, *missing, request, run);
    if (result.status == TestStatus::compared) return result;
    const Habits tried = std::exchange(device.habits, usual_habits(test));
    return device.habits == tried ? result : judge_by_model(test, device, *missing, request, run);
  }
  if (entry.violation == ViolationKind::deadlock && gave_up_waiting(device, run.result)) {
    return ended(
        TestStatus::not_observed,
        fmt::format(
            "{}, where `check` has it wait for ever: the device has the habit times_out_without_receive",
            run.result.violation->what()));
  }

  const Evidence seen(run.result);
  const auto [impossible, why_not_compared] = compare_with_model(test, device, seen);
  if (impossible) return refuted(*impossible, request, run);
  if (const auto wrong = contradiction(test, seen)) {
    if (const auto excused = why_not_compared ? std::nullopt : put_down_to_habits(test, device, *wrong))
      return *excused;
    return ended(TestStatus::failed, *wrong, run_report(request, run));
  }
  if (run.result.cut_off && (!entry.violation || interrupt_flag())) {
    return ended(TestStatus::incomplete, *run.result.cut_off, run_report(request, run));
  }
  TestResult result = with_warnings(note_sightings(test, run.result), subject, run.result.warnings);
  if (why_not_compared && !is_timed(entry)) {
    result.message +=
        (result.message.empty() ? "" : "; ") + ("not compared with `check`: " + *why_not_compared);
  }
  return result;
}

}  // namespace verbcheck::cli
