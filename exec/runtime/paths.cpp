// Paths that the kernel does not know: those under /proc that have an id of ours, and the device's files.
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "exec/wire/device_files.h"
#include "files.hpp"
#include "ids.hpp"
#include "turns.hpp"

namespace verbcheck::exec::runtime {
namespace {

using Path = Text<512>;

std::optional<int> path_argument(long number) {
  switch (number) {
    case SYS_access:
    case SYS_chdir:
    case SYS_lstat:
    case SYS_open:
    case SYS_readlink:
    case SYS_stat: return 0;
    case SYS_faccessat:
    case SYS_faccessat2:
    case SYS_newfstatat:
    case SYS_openat:
    case SYS_readlinkat:
    case SYS_statx: return 1;
    default: return {};
  }
}

// Returns false if the path has no id of ours.
bool with_real_ids(std::string_view path, Path& real) {
  constexpr long most = 1L << 31;
  bool has_changed = false;
  for (std::size_t at = 0; at < path.size();) {
    long id = 0;
    std::size_t end = at;
    for (; end < path.size() && id < most && path[end] >= '0' && path[end] <= '9'; ++end)
      id = 10 * id + path[end] - '0';
    if (end > at && id < most && real_id(id) != id) {
      real << static_cast<std::uint64_t>(real_id(id));
      has_changed = true;
    } else {
      end += end == at ? 1 : 0;
      real << std::string_view(path.data() + at, end - at);
    }
    at = end;
  }
  return has_changed;
}

// Opening a FIFO waits for its other end. The supervisor sees that, and lets other threads run meanwhile.
long open_interruptibly(const Trap& trap) {
  const SignalSet all = set_mask(mask_of(trap.context) | set_of(probe_signal));
  const long result = trap.pass_on();
  set_mask(all);
  return result;
}

// A run that is killed cannot remove its shared memory, and the next run of its seed would use the same
// names.
void note_creation(std::string_view path, long flags) {
  std::array<char, 128> name{};
  if ((flags & O_EXCL) == 0 || !path.starts_with("/dev/shm/") || path.size() >= name.size()) return;
  copy_text(path, name);
  control->shared_memory_files.add(name);
}

bool is_root_of_proc(int folder) {
  constexpr ino_t root_inode = 1;
  struct stat status {};
  struct statfs system {};
  return kernel(SYS_fstat, folder, &status) == 0 && status.st_ino == root_inode &&
         kernel(SYS_fstatfs, folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Result path_call(Trap& trap) {
  if ((trap.number == SYS_getdents64 || trap.number == SYS_getdents) && is_root_of_proc(trap.integer(0)))
    hand_over(trap.context, Stop::listing);
  const std::optional<int> index = path_argument(trap.number);
  if (!index) return {};
  const bool opens = trap.number == SYS_open || trap.number == SYS_openat;
  long result = opens ? open_interruptibly(trap) : trap.pass_on();
  // Only after these two is the path sure to be readable.
  const char* path = trap.pointer<const char>(*index);
  if (opens && result >= 0) note_creation(path, trap.arguments[*index + 1]);
  if (result == -ENOENT) {
    Path real;
    const bool has_ids = std::string_view(path).starts_with("/proc/") && with_real_ids(path, real);
    const char* stand_in = has_ids ? real.c_str() : opens ? nullptr : device_file_stand_in(path);
    trap.arguments[*index] = word_of(stand_in);
    if (stand_in != nullptr) result = trap.pass_on();
  }
  return after_plain_call(trap, result);
}

}  // namespace verbcheck::exec::runtime
