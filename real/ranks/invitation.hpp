// The file in which rank 0 tells the others where it listens.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace verbcheck::real {

struct Invitation {
  std::string host;
  std::uint16_t port = 0;
  std::string token;  // Empty where the ranks have one of their own.

  bool operator==(const Invitation&) const = default;
};

std::optional<Invitation> parse_invitation(std::string_view text);

// Where there is none to trust, it says why in `trouble`.
std::optional<Invitation> read_invitation(const std::string& path, std::string& trouble);

// The file appears whole, readable by its owner alone, and is removed with this object. It replaces what a
// killed run left behind, but no other file.
class PostedInvitation {
 public:
  PostedInvitation(std::string path, const Invitation& invitation);
  PostedInvitation(const PostedInvitation&) = delete;
  PostedInvitation& operator=(const PostedInvitation&) = delete;
  ~PostedInvitation();

 private:
  std::string path_;
};

}  // namespace verbcheck::real
