#include "testing/engine/sites.hpp"

#include <algorithm>
#include <fstream>

#include "files/paths.hpp"
#include "files/text.hpp"

namespace verbcheck::testing::engine {
namespace {

constexpr unsigned line_bits = 20;
constexpr std::uint32_t line_mask = (1U << line_bits) - 1;

// A relative name is from where the compiler ran, which is most often the program's folder or one above it.
std::string located(const std::string& name) {
  if (name.starts_with('/') || files::exists(name)) return name;
  std::string folder = files::folder_of(files::real_path("/proc/self/exe"));
  for (; folder.size() > 1; folder = files::folder_of(folder)) {
    if (files::exists(folder + "/" + name)) return files::real_path(folder + "/" + name);
  }
  return name;
}

std::string statement_on(const std::string& path, int line) {
  std::ifstream file(path);
  std::string text;
  for (int i = 0; i < line && file; ++i) std::getline(file, text);
  std::string_view code = files::trimmed(std::string_view(text).substr(0, text.find(" //")));
  if (code.ends_with(';')) code.remove_suffix(1);
  return file && !code.empty() ? std::string(code) : "the call on line " + std::to_string(line);
}

}  // namespace

Site Sites::of(Where where) {
  const std::lock_guard lock(mutex_);
  auto file = std::ranges::find(files_, std::string_view(where.file_name()), &File::name);
  if (file == files_.end()) file = files_.insert(file, {where.file_name(), located(where.file_name())});
  return beside(id_at<Site>(static_cast<std::size_t>(file - files_.begin()) << line_bits), where.line());
}

Site Sites::beside(Site site, std::uint32_t line) {
  return id_at<Site>((index_of(site) & ~line_mask) | std::min(line, line_mask));
}

SourceLocation Sites::where(Site site) {
  if (site == Site::none) return {};
  const std::lock_guard lock(mutex_);
  const std::string& file = files_.at(index_of(site) >> line_bits).path;
  const auto line = static_cast<int>(index_of(site) & line_mask);
  const auto [entry, is_new] = texts_.try_emplace(site);
  if (is_new) entry->second = statement_on(file, line);
  return {file, line, 0, entry->second};
}

std::string Sites::label(Site site) {
  const SourceLocation location = where(site);
  return files::to_text({location.file, location.line});
}

}  // namespace verbcheck::testing::engine
