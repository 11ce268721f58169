#include "cli/run_sim.hpp"

#include <fmt/core.h>

#include "analysis/undetermined.hpp"
#include "cli/backend.hpp"
#include "cli/console.hpp"
#include "cli/device_parameters.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/sweep.hpp"
#include "files/output.hpp"
#include "files/quantity.hpp"
#include "model/fabric/simulation.hpp"
#include "report/finding.hpp"
#include "report/timeline.hpp"
#include "report/timing.hpp"

namespace verbcheck::cli {
namespace {

// So that a protocol that never ends cannot hang a CI job.
constexpr std::chrono::minutes default_time_limit{5};

std::string progress_text(const model::SimulationProgress& progress, std::uint64_t repeat) {
  const std::string text =
      fmt::format("{} in {} of simulated time, after {:.0f} s", files::counted(progress.requests, "request"),
                  files::format_time(progress.simulated), progress.elapsed.count() / 1e9);
  return repeat == 1 ? text : fmt::format("run {} of {}: {}", progress.runs + 1, repeat, text);
}

report::UndeterminedFigures figures_in_doubt(const RunResult& result, const RunResult& other) {
  // If the run with the other costs gives no result to compare, every figure counts as undetermined.
  const bool is_comparable = report::verdict_of(other) == report::Verdict::pass;
  report::UndeterminedFigures figures{!is_comparable ||
                                      analysis::is_in_doubt(result.time.count(), other.time.count())};
  for (std::size_t i = 0; i < result.measures.size(); ++i) {
    const Measure& measure = result.measures[i];
    for (const report::Figure& figure : report::timed_figures()) {
      if (!is_comparable || analysis::is_in_doubt(figure.of(measure), figure.of(other.measures[i])))
        figures.keys[measure.name].insert(figure.key);
    }
  }
  return figures;
}

bool blames_undetermined_rate(const Subject& subject, model::Limiter kind) {
  const Network& network = subject.program().layout().network;
  const bool is_link = kind >= model::Limiter::sender_link && kind <= model::Limiter::network_link;
  const bool links_are_given =
      network.gigabits_per_second || std::holds_alternative<topology::PlatformFile>(network.topology);
  return analysis::has_undetermined_rate(subject.profile, name_of(kind)) && !(is_link && links_are_given);
}

std::shared_ptr<const Program> program_with(const model::Costs& costs, const Subject& subject) {
  const harness::Settings changes = cost_settings(subject.scenario, subject.profile.costs, costs);
  if (changes.empty()) return subject.scenario.program;
  harness::Settings settings = subject.settings;
  settings.insert(settings.end(), changes.begin(), changes.end());
  return harness::load_scenario(subject.scenario.sources, settings).program;
}

// Runs again with other costs that fit the profile's measurements as well, if there are any.
report::UndeterminedFigures undetermined_in(const model::Simulation& simulation, const RunRequest& request,
                                            Nanoseconds took) {
  const Subject& subject = request.subject;
  const model::Limiter blamed = simulation.usage.bottleneck.kind;
  report::UndeterminedFigures figures;
  if (const std::optional<model::Costs> costs = analysis::other_fitting_costs(subject.profile)) {
    // With other timing a protocol may never end.
    const model::SimulationOptions options{.seed = request.seed,
                                           .repeat = request.repeat,
                                           .varies_order = false,
                                           .time_limit = 10 * took + std::chrono::seconds(10),
                                           .interrupted = &interrupt_flag()};
    const model::Simulation other =
        simulation.result.cut_off
            ? simulation
            : model::simulate(*program_with(*costs, subject), subject.profile.device, *costs, options);
    figures = figures_in_doubt(simulation.result, other.result);
    figures.bottleneck =
        figures.any() && blamed != model::Limiter::latency && other.usage.bottleneck.kind != blamed;
  }
  figures.bottleneck |= blames_undetermined_rate(subject, blamed);
  return figures;
}

}  // namespace

void save_timeline(const std::string& path, const std::string& json, const model::Timeline& timeline) {
  files::write_output(path, json);
  if (!timeline.is_full()) return;
  warn("the timeline holds only the first " + files::format_count(model::Timeline::most_entries) +
       " entries of the run");
}

Options sim_options() { return {jobs_option, timeline_option, usage_option}; }

BackendRun run_sim(const RunRequest& request) {
  const Subject& subject = request.subject;
  const std::optional<std::string> timeline_path = request.arguments.text(timeline_option);
  model::SimulationOptions options{.seed = request.seed,
                                   .repeat = request.repeat,
                                   .keep_schedule = request.wants_schedule,
                                   .keep_timeline = timeline_path.has_value(),
                                   .time_limit = request.time_limit.value_or(default_time_limit),
                                   .interrupted = &interrupt_flag()};
  ProgressLine line;
  if (!request.arguments.has(sweep_option)) {
    options.on_progress = [&](const model::SimulationProgress& progress) {
      line.show(progress_text(progress, request.repeat));
    };
  }
  const auto start = std::chrono::steady_clock::now();
  model::Simulation simulation =
      model::simulate(subject.program(), subject.profile.device, subject.profile.costs, options);
  line.erase();
  if (timeline_path)
    save_timeline(*timeline_path, report::timeline_json(subject.program(), simulation.timeline),
                  simulation.timeline);

  if (simulation.result.cut_off && interrupt_flag()) simulation.result.cut_off = stop_reason();
  BackendRun run{.result = simulation.result, .schedule = std::move(simulation.schedule)};
  run.text = report::recovery_text(simulation.usage, request.repeat > 1);
  run.facts = report::recovery_json(simulation.usage);
  if (run.result.violation) {
    if (simulation.was_reordered)
      run.text += "  The seed had made some stages of requests late, as the profile allows.\n";
    if (request.repeat == 1) return run;
    run.text += fmt::format("  It happened in run {}; --seed {} repeats that run.\n", run.result.runs + 1,
                            simulation.seed);
    run.facts["failing_seed"] = simulation.seed;
    return run;
  }
  run.undetermined = undetermined_in(simulation, request, std::chrono::steady_clock::now() - start);
  run.text += report::usage_text(simulation.usage, request.arguments.has(usage_option), run.undetermined);
  run.facts.update(report::usage_json(simulation.usage, run.undetermined));
  run.bottleneck = run.facts.at("bottleneck").at("name").get<std::string>();
  if (request.arguments.has(html_option)) run.usage = std::move(simulation.usage);
  return run;
}

}  // namespace verbcheck::cli
