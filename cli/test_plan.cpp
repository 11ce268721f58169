#include "cli/test_plan.hpp"

#include <fmt/core.h>

#include <set>

#include "cli/built_in.hpp"
#include "cli/options.hpp"
#include "files/paths.hpp"
#include "files/quantity.hpp"

namespace verbcheck::cli {
namespace {

using files::InputError;
using Paths = std::vector<std::string>;

// Included files and profiles can lie among scenarios under such names.
bool is_part(const std::string& folder, const std::string& path) {
  return ("/" + path.substr(folder.size())).find("/_") != std::string::npos;
}

Paths scenarios_under(const std::string& folder) {
  Paths paths = files::files_under(folder, {".yaml", ".yml"});
  std::erase_if(paths, [&](const std::string& path) { return is_part(folder, path); });
  if (paths.empty()) throw InputError({folder}, "this folder holds no scenario (*.yaml or *.yml)");
  return paths;
}

Paths scenarios_named(const Paths& operands) {
  Paths paths;
  std::set<std::string> seen;
  for (const std::string& operand : operands) {
    for (const std::string& path : files::is_folder(operand) ? scenarios_under(operand) : Paths{operand}) {
      if (seen.insert(files::real_path(path)).second) paths.push_back(path);
    }
  }
  return paths;
}

Paths shard_of(const Paths& paths, const std::string& shard) {
  const files::Place place{std::string(shard_option.name)};
  const std::size_t slash = shard.find('/');
  if (slash == std::string::npos) throw InputError(place, "expected I/N, such as 1/4");
  const std::int64_t index = files::parse_integer(shard.substr(0, slash), place);
  const std::int64_t count = files::parse_integer(shard.substr(slash + 1), place);
  if (index < 1 || index > count) throw InputError(place, "in I/N, I must be from 1 to N");
  Paths taken;
  for (auto i = static_cast<std::size_t>(index - 1); i < paths.size(); i += static_cast<std::size_t>(count)) {
    taken.push_back(paths[i]);
  }
  return taken;
}

// CI systems identify a test by its name, so the name has no line number.
std::string test_name(const harness::Expectation& entry, const std::string& device) {
  std::string name = fmt::format("{} on {}", name_of(entry.command), device);
  for (const harness::Setting& setting : entry.set)
    name += fmt::format(" {}={}", setting.name, setting.value);
  if (entry.random) name += " at random";
  return fmt::format("{}: {}", name, entry.violation ? name_of(*entry.violation) : "pass");
}

void plan_scenario(const Arguments& arguments, const harness::Scenario& scenario,
                   std::vector<PlannedTest>& plan) {
  const std::string& file = scenario.sources.front().name;
  const std::vector<harness::Expectation> must_pass{{.place = {file}}};
  std::map<std::string, int> namesakes;
  for (const harness::Expectation& entry : scenario.expect.empty() ? must_pass : scenario.expect) {
    PlannedTest test{.place = {file, entry.place.line}, .entry = entry};
    try {
      test.subject = load_subject(arguments, scenario, entry);
    } catch (const InputError& error) {
      test.error = error.what();
    }
    test.name = test_name(entry, test.subject ? test.subject->device_label() : "its profile");
    if (const int count = ++namesakes[test.name]; count > 1) test.name += fmt::format(" ({})", count);
    plan.push_back(std::move(test));
  }
}

}  // namespace

std::vector<PlannedTest> plan_tests(const Arguments& arguments) {
  Paths paths = scenarios_named(arguments.operands);
  if (const auto shard = arguments.text(shard_option)) paths = shard_of(paths, *shard);
  const harness::Settings settings = settings_in(arguments);
  chosen_profile(arguments);  // A bad option is reported once, not for each entry.

  std::vector<PlannedTest> plan;
  for (const std::string& path : paths) {
    try {
      plan_scenario(arguments, harness::load_scenario(path, settings), plan);
    } catch (const InputError& error) {
      plan.push_back({.place = {path}, .name = "load", .error = error.what()});
    }
  }
  return plan;
}

std::vector<PlannedTest> plan_litmus_tests(const Arguments& arguments) {
  std::vector<PlannedTest> plan;
  for (const files::TextFile& file : built_in_files()) {
    if (file.name.starts_with("litmus/") && !is_part("litmus", file.name))
      plan_scenario(arguments, harness::load_scenario(built_in_scenario(file.name)), plan);
  }
  return plan;
}

}  // namespace verbcheck::cli
