#include "files/input_error.hpp"

namespace verbcheck::files {

std::string to_text(const Place& place) {
  std::string text = place.file;
  if (place.line > 0) text += ":" + std::to_string(place.line);
  if (place.line > 0 && place.column > 0) text += ":" + std::to_string(place.column);
  return text;
}

InputError::InputError(Place where, std::string why)
    : std::runtime_error(where.file.empty() ? why : to_text(where) + ": " + why),
      place(std::move(where)),
      cause(std::move(why)) {}

}  // namespace verbcheck::files
