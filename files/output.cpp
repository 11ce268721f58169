#include "files/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>

#include "files/descriptor.hpp"
#include "files/escape.hpp"
#include "files/input_error.hpp"
#include "files/inputs.hpp"
#include "files/paths.hpp"
#include "files/streams.hpp"
#include "transport/violation.hpp"

namespace verbcheck::files {
namespace {

using Status = std::optional<struct stat>;

Status status_of(const std::string& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? Status(status) : std::nullopt;
}

[[noreturn]] void cannot_write(const std::string& path) {
  const int error = errno;
  const std::string cause = std::string("cannot write: ") + std::strerror(error);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG || error == EIO || error == EPIPE) {
    throw EnvironmentError(path + ": " + cause);
  }
  throw InputError({path}, cause);
}

// Holds back the signals that would end the process while a temporary file exists.
class SignalPause {
 public:
  SignalPause() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXFSZ}) sigaddset(&signals, signal);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  SignalPause(const SignalPause&) = delete;
  SignalPause& operator=(const SignalPause&) = delete;
  ~SignalPause() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::mutex replacing;

// A new file beside the target, which either takes the target's place or goes away.
class Replacement {
 public:
  explicit Replacement(const std::string& path) : path_(path), target_(real_path(path)) {
    static std::atomic<unsigned> count = 0;
    do {
      draft_ = fmt::format("{}/.verbcheck-{}-{}.tmp", folder_of(target_), ::getpid(), count++);
      file_ = Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    } while (!file_ && errno == EEXIST);
    if (!file_) cannot_write(path_);
  }
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement() {
    if (!draft_.empty()) ::unlink(draft_.c_str());
  }

  void commit(std::string_view content, const Status& old) {
    if (old) ::fchmod(file_.get(), old->st_mode & 0777);
    write_all(file_.get(), content, path_);
    if (::fsync(file_.get()) != 0 && errno != EINVAL) cannot_write(path_);
    if (::rename(draft_.c_str(), target_.c_str()) != 0) cannot_write(path_);
    draft_.clear();
  }

 private:
  std::lock_guard<std::mutex> lock_{replacing};
  SignalPause pause_;
  std::string path_;
  std::string target_;
  std::string draft_;
  Descriptor file_;
};

std::map<std::string, Replaceable> reservations;

// The file is mapped, since only its first page may be looked at.
bool is_accepted(const std::string& path, std::size_t size, const Replaceable& replaceable) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  void* bytes = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) return false;
  const bool accepted = replaceable.accepts({static_cast<const char*>(bytes), size});
  ::munmap(bytes, size);
  return accepted;
}

void check_replaceable(const std::string& path, const struct stat& old) {
  const auto reserved = reservations.find(path);
  if (reserved == reservations.end()) return;
  const bool has_content = !is_stream(path) && old.st_size > 0;
  if (S_ISBLK(old.st_mode) || (has_content && !is_accepted(path, old.st_size, reserved->second)))
    throw InputError({path}, reserved->second.refusal);
}

void check_output(const std::string& path) {
  if (path.empty()) throw InputError("the name of an output file is empty");
  if (path == "-") return;
  const Status status = status_of(path);
  if (!status && errno != ENOENT) cannot_write(path);
  if (status) remember_output(*status, path);
  if (is_standard_output(path)) return;
  if (status && S_ISDIR(status->st_mode)) throw InputError({path}, "cannot write: this is a folder");
  if (status) check_replaceable(path, *status);
  if (status && ::access(path.c_str(), W_OK) != 0) cannot_write(path);
  if (is_stream(path)) return;
  const std::string folder = folder_of(real_path(path));
  if (!exists(folder)) throw InputError({path}, "cannot write: there is no folder " + folder);
  if (::access(folder.c_str(), W_OK | X_OK) != 0) cannot_write(path);
}

void write_to_reader(const std::string& path, std::string_view content) {
  const bool is_standard = is_standard_output(path);
  const std::string name = is_standard ? "standard output" : path;
  const Descriptor opened = is_standard ? Descriptor() : open_stream(path);
  if ((is_standard || opened) && write_stream(is_standard ? STDOUT_FILENO : opened.get(), content)) return;
  if (errno != 0) cannot_write(name);
  write_error("verbcheck: " + printable(name) + ": nothing reads it, so the output is incomplete\n");
}

}  // namespace

void write_all(int descriptor, std::string_view content, const std::string& path) {
  while (!content.empty()) {
    const ssize_t count = ::write(descriptor, content.data(), content.size());
    if (count < 0 && errno != EINTR) cannot_write(path);
    if (count > 0) content.remove_prefix(static_cast<std::size_t>(count));
  }
}

bool is_standard_output(const std::string& path) {
  if (path == "-" || path == "/dev/stdout") return true;
  struct stat output {};
  const Status status = status_of(path);
  return status && !S_ISCHR(status->st_mode) && ::fstat(STDOUT_FILENO, &output) == 0 &&
         output.st_dev == status->st_dev && output.st_ino == status->st_ino;
}

// What lies behind an open descriptor belongs to whoever opened it, even if it is a regular file.
bool is_stream(const std::string& path) {
  if (path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/"))
    return true;
  const Status status = status_of(path);
  return is_standard_output(path) || (status && !S_ISREG(status->st_mode));
}

void reserve_output(const std::string& path, const std::vector<std::string>& operands,
                    std::optional<Replaceable> replaceable) {
  for (const std::string& operand : operands) {
    if (const Status status = status_of(operand)) remember_input(*status, operand);
  }
  if (replaceable) reservations[path] = *std::move(replaceable);
  check_output(path);
}

void write_output(const std::string& path, std::string_view content) {
  check_output(path);
  if (is_stream(path)) {
    std::fflush(stdout);
    write_to_reader(path, content);
  } else {
    Replacement(path).commit(content, status_of(path));
  }
}

void exit_between_outputs(int status) {
  replacing.lock();
  ::_exit(status);
}

}  // namespace verbcheck::files
