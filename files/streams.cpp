#include "files/streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <thread>

namespace verbcheck::files {
namespace {

constexpr std::chrono::milliseconds first_patience{250};
// Several outputs may be blocked, and all must be given up within a second.
constexpr std::chrono::milliseconds later_patience{50};
constexpr std::chrono::milliseconds pause_between_tries{10};

WaitLimit input_limit;
WaitLimit output_limit;
std::atomic<bool> is_output_dropped = false;

// Tries until `is_ready`, which should pause before it returns false. False if the wait is given up.
template <class Try>
bool wait_until(const WaitLimit& is_wait_over, Try is_ready) {
  const auto start = std::chrono::steady_clock::now();
  while (!is_ready()) {
    const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
    if (waited < (is_output_dropped ? later_patience : first_patience) || !is_wait_over ||
        !is_wait_over(waited))
      continue;
    if (&is_wait_over == &output_limit) is_output_dropped = true;
    errno = 0;
    return false;
  }
  return true;
}

bool becomes_ready(int descriptor, short events) {
  pollfd stream{descriptor, events, 0};
  return ::poll(&stream, 1, static_cast<int>(pause_between_tries.count())) > 0;
}

}  // namespace

void limit_waits(WaitLimit for_inputs, WaitLimit for_outputs) {
  input_limit = std::move(for_inputs);
  output_limit = std::move(for_outputs);
}

void await_input(int descriptor, const std::string& name) {
  if (!wait_until(input_limit, [&] { return becomes_ready(descriptor, POLLIN); }))
    throw SilentInput(name + ": nothing came from it within the time limit");
}

bool has_dropped_output() { return is_output_dropped; }

Descriptor open_stream(const std::string& path) {
  struct stat status {};
  const bool is_pipe = ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
  int descriptor = -1;
  wait_until(output_limit, [&] {
    descriptor = ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0 || errno != ENXIO || !is_pipe) return true;
    std::this_thread::sleep_for(pause_between_tries);
    return false;
  });
  return Descriptor(descriptor);
}

// A descriptor that others share must stay blocking. Once poll says that a pipe has room, it takes PIPE_BUF
// bytes without a wait.
bool write_stream(int descriptor, std::string_view content) {
  while (!content.empty()) {
    if (!wait_until(output_limit, [&] { return becomes_ready(descriptor, POLLOUT); })) return false;
    const ssize_t count =
        ::write(descriptor, content.data(), std::min<std::size_t>(content.size(), PIPE_BUF));
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void write_error(std::string_view text) { write_stream(STDERR_FILENO, text); }

}  // namespace verbcheck::files
