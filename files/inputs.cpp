#include "files/inputs.hpp"

#include <mutex>
#include <set>
#include <tuple>

#include "files/input_error.hpp"

namespace verbcheck::files {
namespace {

// A deleted file's inode is soon used again, so the size and the time of the last change count too.
using Identity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

Identity identity_of(const struct stat& file) {
  return {file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

std::mutex roles_mutex;
std::set<Identity> inputs;
std::set<Identity> outputs;

// Recorded before the check, so that a caller who continues after the error still cannot replace the input.
void add_role(std::set<Identity>& role, const std::set<Identity>& other, const struct stat& file,
              const std::string& path) {
  if (!S_ISREG(file.st_mode)) return;
  const std::lock_guard lock(roles_mutex);
  role.insert(identity_of(file));
  if (other.contains(identity_of(file)))
    throw InputError({path}, "this is an input; choose another name for the output");
}

}  // namespace

void remember_input(const struct stat& file, const std::string& path) {
  add_role(inputs, outputs, file, path);
}

void remember_output(const struct stat& file, const std::string& path) {
  add_role(outputs, inputs, file, path);
}

}  // namespace verbcheck::files
