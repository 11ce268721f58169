#include "model/profiles/catalog.hpp"

#include <algorithm>

#include "files/paths.hpp"
#include "model/profiles/reader.hpp"
#include "model/profiles/shipped.hpp"

namespace verbcheck::model {
namespace {

// Also ends a cycle that symbolic links hide.
constexpr std::size_t longest_chain = 32;

// The files that are being read, each extending the next.
using Chain = std::vector<std::string>;

[[noreturn]] void refuse_missing(const std::string& name, const std::string& path,
                                 const files::Place& place) {
  if (name.find_first_of("/.") != std::string::npos) {
    throw files::InputError(place, "there is no profile file '" + path + "'");
  }
  const std::vector<std::string> names = shipped_profile_names();
  throw files::InputError(place, files::unknown_name("profile", name, names));
}

files::TextFile text_of(const std::string& name, const std::string& path, const files::Place& named_at) {
  for (const ShippedProfile& shipped : shipped_profiles()) {
    if (shipped.name == name) return {"<shipped>/" + name + ".yaml", std::string(shipped.text)};
  }
  if (name.empty() || (path != "-" && !files::exists(path))) refuse_missing(name, path, named_at);
  return files::read_text(path);
}

Profile read_chain(const files::TextFile& file, Chain chain) {
  chain.push_back(file.name);
  return parse_profile(file, [&](const files::YamlNode& extends) {
    const std::string& name = extends.text();
    if (name == "-") extends.fail("standard input cannot be extended");
    const files::TextFile base = text_of(name, files::path_beside(file.name, name), extends.place());
    if (std::ranges::find(chain, base.name) != chain.end()) {
      extends.fail("the profile '" + base.name + "' extends itself");
    }
    if (chain.size() == longest_chain) {
      extends.fail("more than " + std::to_string(longest_chain) + " profiles extend one another");
    }
    return read_chain(base, chain);
  });
}

}  // namespace

std::vector<std::string> shipped_profile_names() {
  std::vector<std::string> names;
  for (const ShippedProfile& shipped : shipped_profiles()) names.emplace_back(shipped.name);
  return names;
}

Profile find_profile(const std::string& name_or_path, const std::string& folder,
                     const files::Place& named_at) {
  const bool as_given = folder.empty() || name_or_path.starts_with('/');
  return read_chain(text_of(name_or_path, as_given ? name_or_path : folder + "/" + name_or_path, named_at),
                    {});
}

Profile read_profile(std::string_view text, const std::string& path) {
  return read_chain(files::decode_text(path, text), {});
}

}  // namespace verbcheck::model
