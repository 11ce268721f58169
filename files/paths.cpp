#include "files/paths.hpp"

#include <algorithm>
#include <filesystem>

#include "files/input_error.hpp"

namespace verbcheck::files {

namespace fs = std::filesystem;

bool exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

std::string stem_of(const std::string& path) { return fs::path(path).stem(); }

std::string folder_of(const std::string& path) { return fs::path(path).parent_path(); }

std::string path_beside(const std::string& origin, const std::string& path) {
  return (fs::path(origin).parent_path() / path).lexically_normal();
}

std::string real_path(const std::string& path) {
  constexpr int most_links = 40;
  fs::path target = path;
  std::error_code error;
  for (int i = 0; i < most_links && fs::is_symlink(target, error); ++i) {
    target = target.parent_path() / fs::read_symlink(target, error);
  }
  const fs::path real = fs::weakly_canonical(fs::absolute(target, error), error);
  return error ? target : real;
}

bool make_folders(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return !error;
}

std::vector<std::string> files_under(const std::string& folder, const Names& extensions) {
  std::vector<std::string> found;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      const fs::path& path = entry->path();
      if (path.filename().native().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (std::ranges::count(extensions, path.extension().native()) != 0 && !is_folder(path)) {
        found.push_back(path);
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError({error.path1().empty() ? folder : error.path1().native()},
                     "cannot list: " + error.code().message());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace verbcheck::files
