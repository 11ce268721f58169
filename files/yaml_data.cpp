#include "files/yaml_data.hpp"

#include <algorithm>

#include "files/utf8.hpp"

namespace verbcheck::files {

YamlSource::YamlSource(TextFile file) : file_(std::move(file)), line_starts_{0} {
  for (std::uint32_t i = 0; i < file_.text.size(); ++i) {
    if (file_.text[i] == '\n') line_starts_.push_back(i + 1);
    if (continues_character(file_.text[i])) continuations_.push_back(i);
  }
}

Place YamlSource::place(std::size_t offset) const {
  const auto line = std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin();
  const std::size_t start = line_start(offset);
  const auto skipped =
      std::ranges::lower_bound(continuations_, offset) - std::ranges::lower_bound(continuations_, start);
  return {file_.name, static_cast<int>(line), static_cast<int>(offset - start - skipped + 1)};
}

std::size_t YamlSource::line_start(std::size_t offset) const {
  return *std::prev(std::ranges::upper_bound(line_starts_, offset));
}

void YamlSource::fail(std::size_t offset, const std::string& cause) const {
  throw InputError(place(std::min(offset, text().size())), cause);
}

}  // namespace verbcheck::files
