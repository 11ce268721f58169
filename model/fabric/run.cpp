#include "model/fabric/run.hpp"

#include "files/quantity.hpp"
#include "model/fabric/bottleneck.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::uint64_t alarms_between_looks = 256;

Chooser chooser_for(const Layout& layout, const RunSpec& spec) {
  const ChoiceKinds faults = spec.has_faults ? timed_faults(layout) : ChoiceKinds{};
  return Chooser::seeded(spec.seed, layout.faults.budget,
                         spec.is_reordered ? faults | (every_choice - fault_choices) : faults);
}

NicOptions nic_options_for(const Layout& layout, const RunSpec& spec) {
  const FaultPlan& plan = layout.faults;
  FaultTiming timing{.kinds = timed_faults(layout), .chances = spec.fault_chances};
  if (!plan.qps.empty()) timing.exposed.resize(index_of(plan.qps.back()) + 1);
  for (const QpId qp : plan.qps) timing.exposed[index_of(qp)] = true;
  if (plan.at) timing.at = plan.at->count();
  if (plan.duration) timing.duration = plan.duration->count();
  return {std::move(timing)};
}

}  // namespace

std::optional<std::string> Watchdog::reason_to_stop(SimulationProgress progress) {
  progress.elapsed = std::chrono::steady_clock::now() - start_;
  if (options_.on_progress && progress.elapsed >= next_report_) {
    next_report_ = progress.elapsed + std::chrono::milliseconds(200);
    options_.on_progress(progress);
  }
  if (options_.interrupted != nullptr && *options_.interrupted) return "interrupted";
  if (!options_.time_limit || progress.elapsed < *options_.time_limit) return std::nullopt;
  return "the time limit of " + files::format_time(*options_.time_limit) + " was reached";
}

// By default a search may lose one datagram. A timed run does not, since that would break every UC or UD
// benchmark.
ChoiceKinds timed_faults(const Layout& layout) {
  const FaultPlan& plan = layout.faults;
  ChoiceKinds kinds;
  for (const Fault fault : all_of<Fault>()) {
    if (!plan.is_default && plan.budget > 0 && plan.kinds.has(fault))
      kinds.add(named<ChoiceKind>(name_of(fault)).value());
  }
  return kinds;
}

Run::Run(const Program& program, const DeviceTraits& device, const Costs& costs, const RunSpec& spec,
         bool keeps_timeline, Schedule* schedule)
    : spec_(spec),
      chooser_(chooser_for(program.layout(), spec)),
      world_(program, device, costs, chooser_, spec.seed, {schedule, keeps_timeline ? &timeline_ : nullptr}),
      nics_(world_, nic_options_for(program.layout(), spec)),
      hosts_(world_, nics_) {
  const std::optional<Nanoseconds> at = world_.layout.faults.at;
  if (spec.has_faults && at) world_.event_queue.at(at->count(), {this});
}

// The stated time of the faults has come.
void Run::on_alarm(std::uint32_t, std::uint32_t, std::uint64_t) {
  if (world_.execution().threads_have_ended()) return;
  for (std::uint32_t number = 0; number < world_.layout.faults.budget; ++number) {
    if (!nics_.force_fault(number)) break;
  }
}

RunRecord Run::play(Watchdog& watchdog, std::uint64_t runs) {
  RunRecord record{spec_};
  try {
    conclude(watchdog, runs, record.result);
  } catch (const Violation& violation) {
    record.result.violation = violation;
  }
  record.result.time = Nanoseconds{world_.last_activity()};
  record.result.requests = hosts_.requests();
  record.tallies = tallies();
  world_.wiring.flows().charge_links();
  record.usage = usage();
  record.timeline = std::move(timeline_);
  record.faults = nics_.faults();
  record.fault_chances = nics_.fault_chances();
  record.moves = world_.moves();
  record.has_drawn = world_.has_drawn();
  return record;
}

void Run::conclude(Watchdog& watchdog, std::uint64_t runs, RunResult& result) {
  const Execution& execution = world_.execution();
  result.cut_off = ring_alarms(watchdog, runs);
  if (result.cut_off || !execution.threads_have_ended()) {
    result.waiting = execution.waiting_threads();
    if (!result.cut_off) result.violation = execution.deadlock();
    return;
  }
  result.warnings = execution.stranded_requests();
  const Outcome outcome = execution.finish();
  if (!world_.layout.observed.empty()) ++result.outcome_counts[outcome];
}

std::optional<std::string> Run::ring_alarms(Watchdog& watchdog, std::uint64_t runs) {
  std::optional<std::uint64_t> moves_at_rest;
  while (!world_.event_queue.empty() ||
         (std::exchange(moves_at_rest, world_.moves()) != world_.moves() && nics_.release_stalled())) {
    auto reason = watchdog.reason_to_stop({{}, Nanoseconds{world_.now()}, hosts_.requests(), runs});
    if (reason) return reason;
    world_.event_queue.run_next(alarms_between_looks);
  }
  require_rest();
  return std::nullopt;
}

// Checks that no required event is left. Otherwise the run would report a false deadlock or an impossible
// outcome.
void Run::require_rest() const {
  std::vector<Event> events;
  world_.machine().list_events(events);
  for (const Event& event : events) {
    if (world_.machine().is_optional(event)) continue;
    throw std::logic_error("the timed run left out the event '" + to_text(event) + "'");
  }
}

std::vector<std::map<ThreadId, MeasureTally>> Run::tallies() const {
  std::vector<std::map<ThreadId, MeasureTally>> all(world_.layout.measures.size());
  for (std::size_t thread = 0; thread < world_.layout.threads.size(); ++thread) {
    const std::vector<MeasureTally>& own = hosts_.recorder(id_at<ThreadId>(thread)).tallies();
    for (std::size_t measure = 0; measure < own.size(); ++measure) {
      if (own[measure].passes != 0) all[measure].emplace(id_at<ThreadId>(thread), own[measure]);
    }
  }
  return all;
}

Usage Run::usage() const {
  const double time = world_.last_activity();
  Usage usage{.span = Nanoseconds{std::max(0.0, time - world_.busy_times.since())},
              .resources = world_.busy_times.report(time),
              .queues = world_.queue_marks(),
              .throughput = world_.wiring.flows().throughput(time)};
  usage.bottleneck = find_bottleneck(usage, nics_.windows(), world_);
  return usage;
}

}  // namespace verbcheck::model::fabric
