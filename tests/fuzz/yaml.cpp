// YAML, which must be read alike whether or not its plain runs are kept from yaml-cpp.
#include "fuzz/own_files.hpp"
#include "support/yaml_samples.hpp"

namespace verbcheck::fuzz {
namespace {

constexpr unsigned generated_seeds = 200;

bool run_yaml(std::string_view bytes) {
  const auto file = unless_refused([&] { return files::decode_text("fuzz.yaml", bytes); });
  if (!file) return false;
  const test::YamlReading whole = test::read_yaml(*file, {});
  const test::YamlReading cut = test::read_yaml(*file, files::find_plain_runs(file->text, 1));
  require(cut.tree == whole.tree, "cutting out runs gives '" + cut.tree + cut.refusal + "', not '" +
                                      whole.tree + whole.refusal + "'");
  return whole.refusal.empty();
}

Inputs yaml_seeds() {
  Inputs seeds;
  for (unsigned seed = 0; seed < generated_seeds; ++seed) seeds.push_back(test::generated_yaml(seed));
  for (const std::string& scenario : contents_in("scenarios/protocols")) seeds.push_back(scenario);
  return seeds;
}

}  // namespace

const Target yaml_target{"yaml", run_yaml, yaml_seeds};

}  // namespace verbcheck::fuzz
