#include "cli/subject.hpp"

#include <fmt/core.h>

#include "cli/device_parameters.hpp"
#include "cli/options.hpp"
#include "files/escape.hpp"
#include "files/paths.hpp"
#include "model/profiles/catalog.hpp"
#include "transport/support.hpp"

namespace verbcheck::cli {
namespace {

model::Profile profile_named(const harness::ProfileName& name) {
  return model::find_profile(name.name, files::folder_of(name.place.file), name.place);
}

model::Profile profile_for(const Arguments& arguments, const harness::Scenario& scenario,
                           const harness::Expectation& entry) {
  if (entry.profile) return profile_named(*entry.profile);
  if (scenario.profile && !arguments.has(profile_option)) return profile_named(*scenario.profile);
  return model::find_profile(arguments.text(profile_option).value_or(default_profile), {},
                             {std::string(profile_option.name)});
}

Subject subject_of(const Arguments& arguments, harness::Scenario scenario, harness::Settings settings,
                   const harness::Expectation& entry = {}) {
  const model::Profile profile = profile_for(arguments, scenario, entry);
  const Guarantees assume = scenario.assume | guarantees_in(arguments, assume_option) | entry.assume;
  const Guarantees without = guarantees_in(arguments, without_option) | entry.without;
  const model::Profile adjusted = model::adjusted(profile, assume, without);
  if (const harness::Settings more = device_settings(scenario, settings, adjusted); !more.empty()) {
    settings.insert(settings.end(), more.begin(), more.end());
    scenario = harness::load_scenario(scenario.sources, settings);
  }
  return {std::move(scenario), std::move(settings), adjusted, profile.device.guarantees};
}

// Outside a call's parentheses no expression has a comma, and none has two dots.
void refuse_several_values(const harness::Setting& setting) {
  const std::string& value = setting.value;
  if (value.find(',') >= value.find('(') && value.find("..") == std::string::npos) return;
  throw files::InputError(
      setting.place,
      fmt::format("it takes one value, with no mark between thousands; `run --sweep {}` tries several",
                  files::shell_word(setting.name + "=" + value)));
}

harness::Settings joined(harness::Settings first, const harness::Settings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

harness::Settings settings_in(const Arguments& arguments) {
  harness::Settings settings;
  for (const std::string& text : arguments.all(set_option))
    refuse_several_values(settings.emplace_back(harness::parse_setting(text)));
  return settings;
}

Subject load_subject(const Arguments& arguments) {
  const harness::Settings settings = settings_in(arguments);
  return subject_of(arguments, harness::load_scenario(arguments.operands.front(), settings), settings);
}

Subject load_subject(const Arguments& arguments, const std::vector<files::TextFile>& sources,
                     const harness::Settings& extra) {
  const harness::Settings settings = joined(settings_in(arguments), extra);
  return subject_of(arguments, harness::load_scenario(sources, settings), settings);
}

Subject load_subject(const Arguments& arguments, const harness::Scenario& scenario,
                     const harness::Expectation& entry) {
  const harness::Settings settings = joined(settings_in(arguments), entry.set);
  return subject_of(arguments,
                    entry.set.empty() ? scenario : harness::load_scenario(scenario.sources, settings),
                    settings, entry);
}

void refuse(const Subject& subject, const std::vector<Remark>& refusals) {
  if (refusals.empty()) return;
  constexpr std::size_t most_named = 10;
  std::string cause = refusals.front().message;
  for (std::size_t i = 1; i < std::min(refusals.size(), most_named); ++i) {
    cause += "\n" + to_text(subject.place(refusals[i].site)) + ": " + refusals[i].message;
  }
  throw files::InputError(subject.place(refusals.front().site), cause);
}

void require_support(const Subject& subject) {
  refuse(subject, unsupported(subject.program().layout(), subject.profile.device));
}

}  // namespace verbcheck::cli
