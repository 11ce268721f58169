#include "files/cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "files/output.hpp"
#include "files/paths.hpp"

namespace verbcheck::files {
namespace {

constexpr std::time_t seconds_kept = 7 * 24 * 60 * 60;

std::vector<std::string> candidate_folders() {
  const std::string shared = "/verbcheck-" + std::to_string(::geteuid());
  const std::pair<const char*, std::string> places[] = {
      {"XDG_CACHE_HOME", "/verbcheck"}, {"HOME", "/.cache/verbcheck"}, {"TMPDIR", shared}};
  std::vector<std::string> folders;
  for (const auto& [variable, rest] : places) {
    const char* base = std::getenv(variable);
    if (base != nullptr && base[0] == '/' && (is_folder(base) || rest == "/verbcheck"))
      folders.push_back(base + rest);
  }
  folders.push_back("/tmp" + shared);
  return folders;
}

// Anybody may have made a folder, or a link, of that name in /tmp.
bool make_private_folder(const std::string& folder) {
  make_folders(folder_of(folder));
  ::mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  return ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid();
}

void remove_old_files(const std::string& folder, std::string_view extension) {
  for (const std::string& path : files_under(folder, {extension})) {
    struct stat status {};
    const bool is_old =
        ::lstat(path.c_str(), &status) == 0 && std::time(nullptr) - status.st_mtime > seconds_kept;
    if (is_old) ::unlink(path.c_str());
  }
}

}  // namespace

std::optional<std::string> write_to_cache(const std::string& name, std::string_view content) {
  for (const std::string& folder : candidate_folders()) {
    if (!make_private_folder(folder)) continue;
    try {
      remove_old_files(folder, name.substr(name.rfind('.')));
      const std::string path = std::string(folder).append("/").append(name);
      write_output(path, content);
      return path;
    } catch (const std::runtime_error&) {
      continue;  // It is read-only or full, and the next one may not be.
    }
  }
  return std::nullopt;
}

}  // namespace verbcheck::files
