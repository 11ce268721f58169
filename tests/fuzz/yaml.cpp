// Any YAML, whether or not it is a scenario.
#include "files/yaml.hpp"

#include "fuzz/own_files.hpp"

namespace verbcheck::fuzz {
namespace {

bool run_yaml(std::string_view bytes) {
  return unless_refused([&] { return files::parse_yaml(files::decode_text("fuzz.yaml", bytes)); })
      .has_value();
}

Inputs yaml_seeds() { return contents_in("scenarios/protocols"); }

}  // namespace

const Target yaml_target{"yaml", run_yaml, yaml_seeds};

}  // namespace verbcheck::fuzz
