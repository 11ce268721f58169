#include "verbcheck/harness/scenario.hpp"

#include "verbcheck/harness/interpreter/interpreter.hpp"
#include "verbcheck/harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

ViolationKinds read_allowed(const files::YamlNode& list) {
  const std::vector<Field>& fields = scenario_form().fields;
  const Spellings allowable = std::ranges::find(fields, "allow", &Field::key)->words;
  for (const files::YamlNode& kind : list.one_or_more()) kind.one_of("kind to allow", allowable);
  return list.members<ViolationKind>("violation kind");
}

Scenario load(const Document& document, const Settings& settings) {
  World world;
  Scenario scenario;
  if (const auto description = document.find("description")) scenario.description = description->text();
  if (const auto profile = document.find("profile")) scenario.profile = read_profile_name(*profile);
  if (const auto assume = document.find("assume")) scenario.assume = assume->members<Guarantee>("guarantee");
  if (const auto allow = document.find("allow")) world.layout().allowed = read_allowed(*allow);
  scenario.params = declare_parameters(world, document, settings);
  declare_nodes(world, document);
  declare_connections(world, document);
  declare_faults(world, document);
  compile_threads(world, document);
  if (world.doubtful_address && !world.keeps_addresses) throw files::InputError(*world.doubtful_address);
  if (world.layout().threads.empty()) {
    throw files::InputError(document.start(), "the scenario has no threads, so there is nothing to run");
  }
  scenario.expect = read_expectations(world, document, settings);
  scenario.sources = document.sources();
  scenario.program = interpret(std::move(world.image));
  return scenario;
}

}  // namespace

Scenario load_scenario(const std::string& path, const Settings& settings) {
  const auto read = [](const std::string& name) { return files::read_text(name); };
  return load(Document(read(path), read), settings);
}

Scenario load_scenario(const std::vector<files::TextFile>& sources, const Settings& settings) {
  if (sources.empty()) throw files::InputError("there is no scenario to load");
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(sources, name, &files::TextFile::name);
    if (found == sources.end()) throw files::InputError({name}, "it is not among the stored files");
    return *found;
  };
  return load(Document(sources.front(), find), settings);
}

}  // namespace verbcheck::harness
