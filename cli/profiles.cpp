#include "cli/console.hpp"
#include "cli/options.hpp"
#include "model/profiles/catalog.hpp"
#include "model/profiles/writer.hpp"
#include "report/results.hpp"

namespace verbcheck::cli {
namespace {

using Profiles = std::vector<model::Profile>;

std::string listing(const Profiles& profiles) {
  std::string text;
  for (const model::Profile& profile : profiles) {
    const files::Names guarantees = report::names_in(profile.device.guarantees);
    text += profile.device.name + ": " +
            (guarantees.empty() ? "no guarantee" : files::listed(guarantees, "and")) + "\n";
    for (const char c : files::wrapped(profile.description, 96))
      (text += text.ends_with('\n') ? "    " : "") += c;
  }
  return text;
}

files::Json profiles_json(const Profiles& profiles) {
  files::Json list = files::Json::array();
  for (const model::Profile& profile : profiles) {
    list.push_back(files::Json::object({{"name", profile.device.name},
                                        {"description", profile.description},
                                        {"guarantees", report::names_in(profile.device.guarantees)},
                                        {"features", report::names_in(profile.device.features)}}));
  }
  return files::Json::object({{"format", 1}, {"command", "profiles"}, {"profiles", list}});
}

int profiles(const Arguments& arguments) {
  const bool shows_one = !arguments.operands.empty();
  Profiles profiles;
  for (const std::string& name : shows_one ? arguments.operands : model::shipped_profile_names()) {
    profiles.push_back(model::find_profile(name));
  }
  say(arguments, shows_one ? model::to_yaml(profiles.front()) : listing(profiles));
  write_json(arguments, profiles_json(profiles));
  return exit_status::pass;
}

}  // namespace

Command profiles_command() {
  return {
      "profiles",
      "List the shipped device profiles, or show one",
      "With a name or a file, it prints every value of that profile with its source, as YAML that --profile "
      "takes back.",
      {"NAME_OR_FILE", 0, 1},
      {json_option},
      {{"verbcheck profiles", "List them, with their guarantees"},
       {"verbcheck profiles connectx-7 > mine.yaml", "Start a profile of your own"}},
      profiles};
}

}  // namespace verbcheck::cli
