#include "verbcheck/files/inputs.hpp"

#include <mutex>
#include <set>
#include <tuple>

namespace verbcheck::files {
namespace {

// A deleted file's inode is soon used again, so the size and the time of the last change count too.
using Identity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

Identity identity_of(const struct stat& file) {
  return {file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

std::mutex inputs_mutex;
std::set<Identity> inputs;

}  // namespace

void remember_input(const struct stat& file) {
  if (!S_ISREG(file.st_mode)) return;
  const std::lock_guard lock(inputs_mutex);
  inputs.insert(identity_of(file));
}

bool is_input(const struct stat& file) {
  const std::lock_guard lock(inputs_mutex);
  return inputs.contains(identity_of(file));
}

}  // namespace verbcheck::files
