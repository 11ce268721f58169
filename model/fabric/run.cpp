#include "model/fabric/run.hpp"

#include "files/quantity.hpp"
#include "model/fabric/bottleneck.hpp"

namespace verbcheck::model::fabric {
namespace {

constexpr std::uint64_t alarms_between_looks = 256;

Chooser chooser_for(const Layout& layout, const Variant& variant) {
  const ChoiceKinds faults = variant.has_faults ? timed_faults(layout) : ChoiceKinds{};
  return Chooser::seeded(variant.seed, layout.faults.budget,
                         variant.has_disorder ? faults | (every_choice - fault_choices) : faults);
}

NicOptions nic_options_for(const Layout& layout, const Variant& variant) {
  const FaultPlan& plan = layout.faults;
  FaultTiming timing{.kinds = timed_faults(layout), .chances = variant.fault_chances};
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

// The datagram that a search may lose unasked would spoil every benchmark on UC or UD.
ChoiceKinds timed_faults(const Layout& layout) {
  const FaultPlan& plan = layout.faults;
  ChoiceKinds kinds;
  for (const Fault fault : all_of<Fault>()) {
    if (!plan.is_default && plan.budget > 0 && plan.kinds.has(fault))
      kinds.add(named<ChoiceKind>(name_of(fault)).value());
  }
  return kinds;
}

Run::Run(const Program& program, const DeviceTraits& device, const Costs& costs, const Variant& variant,
         bool keeps_timeline, Schedule* schedule)
    : variant_(variant),
      chooser_(chooser_for(program.layout(), variant)),
      world_(program, device, costs, chooser_, variant.seed,
             {schedule, keeps_timeline ? &timeline_ : nullptr}),
      nics_(world_, nic_options_for(program.layout(), variant)),
      hosts_(world_, nics_) {
  const std::optional<Nanoseconds> at = world_.layout.faults.at;
  if (variant.has_faults && at) world_.event_queue.at(at->count(), {this});
}

// The stated time of the faults has come.
void Run::on_alarm(const Alarm&) {
  if (world_.execution().threads_have_ended()) return;
  for (std::uint32_t number = 0; number < world_.layout.faults.budget; ++number) {
    if (!nics_.force_fault(number)) break;
  }
}

Played Run::play(Watchdog& watchdog, std::uint64_t runs) {
  Played played{variant_};
  try {
    conclude(watchdog, runs, played.result);
  } catch (const Violation& violation) {
    played.result.violation = violation;
  }
  played.result.time = Nanoseconds{world_.last_activity()};
  played.result.requests = hosts_.requests();
  played.tallies = tallies();
  world_.wiring.flows().charge_links();
  played.usage = usage();
  played.timeline = std::move(timeline_);
  played.faults = nics_.faults();
  played.fault_chances = nics_.fault_chances();
  played.moves = world_.moves();
  played.has_drawn = world_.has_drawn();
  return played;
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
  for (std::uint64_t alarms = 0;; ++alarms) {
    if (world_.event_queue.empty()) {
      if (std::exchange(moves_at_rest, world_.moves()) == world_.moves() || !nics_.release_stalled()) break;
    }
    if (alarms % alarms_between_looks == 0) {
      auto reason = watchdog.reason_to_stop({{}, Nanoseconds{world_.now()}, hosts_.requests(), runs});
      if (reason) return reason;
    }
    world_.event_queue.run_next();
  }
  require_rest();
  return std::nullopt;
}

// If the engine had forgotten an event, a deadlock would be a false alarm and an outcome none of the
// program's.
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
  Usage usage{.span = Nanoseconds{std::max(0.0, time - world_.ledger.since())},
              .resources = world_.ledger.statement(time),
              .queues = world_.queue_marks(),
              .throughput = world_.wiring.flows().throughput(time)};
  usage.bottleneck = find_bottleneck(usage, nics_.windows(), world_);
  return usage;
}

}  // namespace verbcheck::model::fabric
