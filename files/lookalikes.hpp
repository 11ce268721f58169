// Characters that web pages and word processors put in place of plain ones. YAML and our expressions take
// them for letters, so the error would be about text that looks right.
#pragma once

#include "files/text.hpp"

namespace verbcheck::files {

struct Lookalike {
  std::string_view character;
  std::string_view code;  // "\u00a0", spelt out. Empty for one that can be seen.
  std::string_view name;
  std::string_view remedy;
};

// The lookalike at the start of `text`, or null.
const Lookalike* lookalike_at(std::string_view text);

// `error`, naming the first lookalike on its line of `file`, if there is one outside a comment.
InputError with_lookalike_named(const InputError& error, const TextFile& file);

}  // namespace verbcheck::files
