#pragma once

#include <stdexcept>
#include <string>

namespace verbcheck::files {

// Lines and columns count from 1, and 0 is unknown. For a value on the command line, `file` is the option.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  bool operator==(const Place&) const = default;
};

// "file:line:column", without the parts that are unknown.
std::string to_text(const Place& place);

// The user's files or arguments are at fault. what() is "file:line:column: cause".
class InputError : public std::runtime_error {
 public:
  InputError(Place where, std::string why);
  explicit InputError(std::string why) : InputError({}, std::move(why)) {}

  Place place;
  std::string cause;
};

}  // namespace verbcheck::files
