#include "real/device/handles.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "files/quantity.hpp"
#include "real/error_text.hpp"
#include "transport/violation.hpp"

namespace verbcheck::real {
namespace {

std::string remedy(int error) {
  if (error == EMFILE) return "; each CQ takes a descriptor, so raise the limit on open files (ulimit -n)";
  if (error == EACCES) return "; ask for access to the files in /dev/infiniband";
  rlimit locked{};
  getrlimit(RLIMIT_MEMLOCK, &locked);
  // The kernel answers EPERM where the limit is 0.
  if ((error != ENOMEM && error != EPERM) || locked.rlim_cur == RLIM_INFINITY) return {};
  return fmt::format(
      "; the memlock limit allows only {} of locked memory. Raise it with `ulimit -l unlimited`, in "
      "/etc/security/limits.conf, or for a container with `--ulimit memlock=-1`",
      files::format_size(locked.rlim_cur));
}

}  // namespace

void fail_to(std::string_view action, int error) {
  throw EnvironmentError(fmt::format("cannot {}: {}{}", action, error_text(error), remedy(error)));
}

void make_nonblocking(int descriptor) {
  require(fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK), "set up a channel for events");
}

}  // namespace verbcheck::real
