#include "cli/measured.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/built_in.hpp"
#include "cli/console.hpp"
#include "cli/device_parameters.hpp"
#include "cli/interrupt.hpp"
#include "files/members.hpp"
#include "files/paths.hpp"
#include "harness/scenario.hpp"
#include "model/fabric/simulation.hpp"
#include "transport/support.hpp"

namespace verbcheck::cli {
namespace {

using analysis::Parameters;

std::vector<files::TextFile> built_in(const std::string& name) {
  return built_in_scenario("benchmarks/" + name + ".yaml");
}

// One scenario, with whatever parameters.
class ScenarioFiles {
 public:
  explicit ScenarioFiles(const std::string& name_or_path) {
    const std::vector<files::TextFile> sources = built_in(name_or_path);
    usual_ = sources.empty() ? harness::load_scenario(name_or_path) : harness::load_scenario(sources);
  }

  harness::Settings settings_of(const Parameters& parameters) const {
    harness::Settings settings;
    for (const auto& [name, value] : parameters)
      settings.push_back({name, std::to_string(value) + unit_of(name)});
    return settings;
  }

  harness::Settings settings_of(const analysis::Job& job, const model::Profile& profile) const {
    harness::Settings settings = settings_of(job.parameters);
    if (job.measure.empty())
      std::ranges::move(device_settings(usual_, settings, profile), std::back_inserter(settings));
    return settings;
  }

  harness::Scenario load(const harness::Settings& settings) const {
    return harness::load_scenario(usual_.sources, settings);
  }

 private:
  // Parameters count picoseconds and bits a second, and a setting must say so.
  std::string unit_of(const std::string& name) const {
    const auto param = std::ranges::find(usual_.params, name, &harness::Parameter::name);
    if (param == usual_.params.end() || !param->text.ends_with('s')) return "";
    return param->text.ends_with("b/s") ? "b/s" : "ps";
  }

  harness::Scenario usual_;
};

bool is_built_in(const files::TextFile& source) {
  return std::ranges::count(built_in_files(), source.text, &files::TextFile::text) != 0;
}

// A result names its scenario as it was named on the machine that ran it.
std::string scenario_of(const analysis::Sweep& sweep) {
  std::string name = files::stem_of(sweep.scenario);
  const std::string file = sweep.scenario.substr(sweep.scenario.find_last_of('/') + 1);
  for (const std::string& path : {sweep.scenario, files::path_beside(sweep.source, sweep.scenario),
                                  files::path_beside(sweep.source, file)}) {
    if (!files::exists(path)) continue;
    const bool is_a_copy =
        !built_in(name).empty() && std::ranges::all_of(harness::load_scenario(path).sources, is_built_in);
    return is_a_copy ? name : path;
  }
  if (!built_in(name).empty()) return name;
  throw files::InputError(
      {sweep.source}, fmt::format("its scenario {} is not here; put it beside the result", sweep.scenario));
}

// A result lists every parameter. Those that follow from others must stay free to follow a shortened run.
Parameters independent(const ScenarioFiles& scenario, const Parameters& recorded) {
  Parameters kept;
  for (const auto& [name, value] : recorded) {
    if (named<analysis::Setting>(name)) kept.emplace(name, value);
  }
  for (bool changed = true; changed;) {
    const std::vector<harness::Parameter> params = scenario.load(scenario.settings_of(kept)).params;
    const auto differing = std::ranges::find_if(params, [&](const harness::Parameter& param) {
      return recorded.contains(param.name) && recorded.at(param.name) != param.value;
    });
    changed = differing != params.end() && kept.emplace(differing->name, recorded.at(differing->name)).second;
  }
  return kept;
}

void tie_to_scenario(analysis::Sweep& sweep) {
  sweep.scenario = scenario_of(sweep);
  if (!analysis::is_benchmark_scenario(sweep.scenario)) return;
  const ScenarioFiles scenario(sweep.scenario);
  for (analysis::Row& row : sweep.rows) row.parameters = independent(scenario, row.parameters);
}

void warn_of_idle_hints(const analysis::Hints& hints, const analysis::Measurements& measured) {
  std::vector<std::string_view> names;
  if (hints.benchmark) names.emplace_back("benchmark");
  if (hints.column) names.emplace_back("column");
  for (const auto& [setting, value] : hints.settings) names.push_back(name_of(setting));
  for (const std::string_view name : names) {
    const auto is_hint = [&](const analysis::Assumption& assumption) {
      return assumption.name == name && assumption.reason == analysis::Reason::option;
    };
    if (std::ranges::any_of(measured.sweeps,
                            [&](auto& sweep) { return std::ranges::any_of(sweep.assumptions, is_hint); })) {
      continue;
    }
    warn(fmt::format("the {} that was given was not used: each file has its own, or none applies", name));
  }
}

const Measure& measure_named(const std::string& name, const RunResult& result) {
  if (result.violation) throw files::InputError(result.violation->what());
  const auto found = std::ranges::find_if(
      result.measures, [&](const Measure& measure) { return name.empty() || measure.name == name; });
  if (found == result.measures.end()) throw files::InputError(fmt::format("it has no measure '{}'", name));
  return *found;
}

class Simulator {
 public:
  explicit Simulator(const std::atomic<bool>* interrupted) : interrupted_(interrupted) {}

  analysis::Timing operator()(const analysis::Job& job, const DeviceTraits& device,
                              const model::Costs& costs) {
    const Program& program = program_for(job, {.device = device, .costs = costs});
    if (const auto refusals = unsupported(program.layout(), device); !refusals.empty()) {
      throw files::InputError(refusals.front().message);
    }
    const model::Simulation simulation =
        model::simulate(program, device, costs, {.interrupted = interrupted_});
    if (simulation.result.cut_off) throw analysis::Stopped(stop_reason());
    const model::Limiter limiter = simulation.usage.bottleneck.kind;
    return {measure_named(job.measure, simulation.result), std::string(name_of(limiter)),
            limiter == model::Limiter::window};
  }

 private:
  const Program& program_for(const analysis::Job& job, const model::Profile& profile) {
    constexpr std::size_t most_kept = 2000;
    if (programs_.size() >= most_kept) programs_.clear();
    const ScenarioFiles& scenario = scenarios_.try_emplace(job.scenario, job.scenario).first->second;
    const harness::Settings settings = scenario.settings_of(job, profile);
    std::string key = job.scenario;
    for (const harness::Setting& setting : settings)
      key += fmt::format(" {}={}", setting.name, setting.value);
    std::shared_ptr<const Program>& program = programs_[key];
    if (!program) program = scenario.load(settings).program;
    return *program;
  }

  const std::atomic<bool>* interrupted_;
  std::map<std::string, ScenarioFiles> scenarios_;
  std::map<std::string, std::shared_ptr<const Program>> programs_;  // By scenario and settings.
};

}  // namespace

analysis::Hints hints_in(const Arguments& arguments) {
  analysis::Hints hints{.column = arguments.text(column_option)};
  if (const auto name = arguments.text(benchmark_option)) {
    hints.benchmark = &analysis::benchmark_named(*name, {std::string(benchmark_option.name)});
  }
  for (const std::string& text : arguments.all(run_setting_option)) {
    const auto [name, value, place] = harness::parse_setting(text);
    const auto setting = files::member_named<analysis::Setting>(name, "setting", place);
    hints.settings[setting] = analysis::parse_setting(setting, value, place);
  }
  return hints;
}

files::TextFile read_measured_file(const std::string& path) {
  constexpr ByteCount size_limit = ByteCount{64} << 20;  // Job logs are long.
  return files::read_text(path, size_limit);
}

analysis::Measurements read_measured(const Arguments& arguments) {
  const analysis::Hints hints = hints_in(arguments);
  analysis::Measurements measured;
  for (const std::string& path : arguments.operands) {
    measured.add(analysis::read_measurements(read_measured_file(path), hints));
  }
  for (analysis::Sweep& sweep : measured.sweeps) {
    if (!sweep.measure.empty()) tie_to_scenario(sweep);
  }
  warn_of_idle_hints(hints, measured);
  return measured;
}

analysis::Simulate simulator(const std::atomic<bool>* interrupted) { return Simulator(interrupted); }

}  // namespace verbcheck::cli
