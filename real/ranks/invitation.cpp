#include "real/ranks/invitation.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstdlib>
#include <sstream>

#include "files/descriptor.hpp"
#include "files/input_error.hpp"
#include "files/paths.hpp"
#include "real/error_text.hpp"
#include "transport/violation.hpp"

namespace verbcheck::real {
namespace {

constexpr std::string_view heading = "verbcheck-rendezvous";

// An NFS client remembers that a name was missing, or which file it was, until it sees that the folder has
// changed. It asks the server about that only every 30 to 60 s, unless it is forced to.
void refresh_folder_of(const std::string& path) {
  const std::string folder = files::folder_of(path);
  struct statx status {};
  statx(AT_FDCWD, folder.empty() ? "." : folder.c_str(), AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status);
}

}  // namespace

std::optional<Invitation> parse_invitation(std::string_view text) {
  std::istringstream words{std::string(text)};
  std::string first;
  Invitation invitation;
  if (!(words >> first >> invitation.host >> invitation.port) || first != heading) return std::nullopt;
  words >> invitation.token;
  return invitation;
}

std::optional<Invitation> read_invitation(const std::string& path, std::string& trouble) {
  refresh_folder_of(path);
  const files::Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  char text[1024];
  const ssize_t size = file && fstat(file.get(), &status) == 0 ? read(file.get(), text, sizeof text) : -1;
  if (size < 0) {
    trouble = error_text(errno);
    return std::nullopt;
  }
  // Whoever wrote it chooses where this rank connects, and knows the token.
  if (status.st_uid != geteuid()) {
    trouble = "it belongs to another user";
    return std::nullopt;
  }
  std::optional<Invitation> invitation = parse_invitation({text, static_cast<std::size_t>(size)});
  if (!invitation) trouble = "it is no rendezvous file";
  return invitation;
}

PostedInvitation::PostedInvitation(std::string path, const Invitation& invitation) : path_(std::move(path)) {
  struct stat status {};
  std::string trouble;
  refresh_folder_of(path_);
  if (lstat(path_.c_str(), &status) == 0 && !read_invitation(path_, trouble)) {
    throw files::InputError({path_},
                            "will not replace this file (" + trouble + "); name another with --rendezvous");
  }

  const std::string text =
      fmt::format("{} {} {} {}\n", heading, invitation.host, invitation.port, invitation.token);
  std::string draft = path_ + ".XXXXXX";
  const files::Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (file && write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size()) &&
      fsync(file.get()) == 0 && rename(draft.c_str(), path_.c_str()) == 0) {
    return;
  }
  trouble = error_text(errno);
  if (file) unlink(draft.c_str());
  throw EnvironmentError(fmt::format(
      "cannot write the rendezvous file {}: {}. Give --rendezvous a path in a writable folder that all ranks "
      "share, or HOST:PORT",
      path_, trouble));
}

PostedInvitation::~PostedInvitation() { unlink(path_.c_str()); }

}  // namespace verbcheck::real
