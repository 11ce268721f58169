#include "harness/scenario.hpp"

#include "files/lookalikes.hpp"
#include "harness/compiler/registers.hpp"
#include "harness/interpreter/interpreter.hpp"
#include "harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

ViolationKinds read_allowed(const files::YamlNode& list) {
  const std::vector<Field>& fields = scenario_form().fields;
  const Spellings allowable = std::ranges::find(fields, "allow", &Field::key)->words;
  for (const files::YamlNode& kind : list.one_or_more()) kind.one_of("kind to allow", allowable);
  return list.members<ViolationKind>("violation kind");
}

Scenario load(const Document& document, const Settings& settings, Threads threads, Edition edition) {
  World world;
  world.layout().most_gather_entries = 1;  // Each gather list raises it.
  world.formulas.edition = edition;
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
  world.address_slips.refuse_any();
  if (threads == Threads::required && world.layout().threads.empty()) {
    throw files::InputError(document.start(), "the scenario has no threads, so there is nothing to run");
  }
  scenario.expect = read_expectations(world, document, settings);
  scenario.sources = document.sources();
  // These take the most memory and find no errors, so bad input is refused before them.
  set_up_connections(world);
  allocate_all_registers(world.image);
  world.image.directory.list_queue_nodes();
  scenario.program = interpret(std::move(world.image));
  return scenario;
}

Scenario load(const files::TextFile& root, const FileReader& read, const Settings& settings, Threads threads,
              Edition edition) {
  std::vector<files::TextFile> included;
  const auto read_and_keep = [&](const std::string& name) { return included.emplace_back(read(name)); };
  try {
    return load(Document(root, read_and_keep), settings, threads, edition);
  } catch (const files::InputError& error) {
    const auto blamed = std::ranges::find(included, error.place.file, &files::TextFile::name);
    throw files::with_lookalike_named(error, blamed == included.end() ? root : *blamed);
  }
}

}  // namespace

Scenario load_scenario(const std::string& path, const Settings& settings, Threads threads) {
  const auto read = [](const std::string& name) { return files::read_text(name); };
  return load(read(path), read, settings, threads, Edition::current);
}

Scenario load_scenario(const std::vector<files::TextFile>& sources, const Settings& settings, Threads threads,
                       Edition edition) {
  if (sources.empty()) throw files::InputError("there is no scenario to load");
  const auto find = [&](const std::string& name) {
    const auto found = std::ranges::find(sources, name, &files::TextFile::name);
    if (found == sources.end()) throw files::InputError({name}, "it is not among the stored files");
    return *found;
  };
  return load(sources.front(), find, settings, threads, edition);
}

}  // namespace verbcheck::harness
