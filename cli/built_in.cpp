#include "cli/built_in.hpp"

#include <algorithm>

#include "files/paths.hpp"

namespace verbcheck::cli {

std::vector<files::TextFile> built_in_scenario(const std::string& name) {
  std::vector<files::TextFile> sources;
  const std::string folder = files::folder_of(name) + "/";
  std::ranges::copy_if(built_in_files(), std::back_inserter(sources),
                       [&](const files::TextFile& file) { return file.name.starts_with(folder); });
  const auto own = std::ranges::find(sources, name, &files::TextFile::name);
  if (own == sources.end()) return {};
  std::iter_swap(sources.begin(), own);
  return sources;
}

}  // namespace verbcheck::cli
