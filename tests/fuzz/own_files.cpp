#include "fuzz/own_files.hpp"

#include <algorithm>

#include "files/paths.hpp"
#include "support/scratch.hpp"

namespace verbcheck::fuzz {

std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths;
  if (!files::is_folder(folder)) return paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

Inputs contents_in(const std::string& folder) {
  Inputs contents;
  for (const std::string& path : paths_in(folder)) contents.push_back(tests::content_of(path));
  return contents;
}

const std::vector<harness::Scenario>& own_scenarios() {
  static const std::vector<harness::Scenario> scenarios = [] {
    std::vector<harness::Scenario> loaded{harness::load_scenario("tests/cli/samples/scenario-1.yaml")};
    for (const char* folder : {"scenarios", "tests/guest/samples"}) {
      for (const std::string& path : files::files_under(folder, {".yaml"})) {
        if (!files::stem_of(path).starts_with('_')) loaded.push_back(harness::load_scenario(path));
      }
    }
    return loaded;
  }();
  return scenarios;
}

}  // namespace verbcheck::fuzz
