#include "files/lookalikes.hpp"

#include <fmt/core.h>

namespace verbcheck::files {
namespace {

constexpr std::string_view retype = "type a plain one";

constexpr Lookalike lookalikes[] = {
    {"\u00a0", "\\u00a0", "a no-break space", retype},
    {"\u202f", "\\u202f", "a no-break space", retype},
    {"\u2007", "\\u2007", "a no-break space", retype},
    {"\u2002", "\\u2002", "a wide space", retype},
    {"\u2003", "\\u2003", "a wide space", retype},
    {"\u3000", "\\u3000", "a wide space", retype},
    {"\u2009", "\\u2009", "a thin space", retype},
    {"\u200b", "\\u200b", "a zero-width space", "delete it"},
    {"\u2060", "\\u2060", "a zero-width joiner", "delete it"},
    {"\u00ad", "\\u00ad", "a soft hyphen", "delete it"},
    {"\ufeff", "\\ufeff", "a byte-order mark", "delete it"},
    {"\u2018", "", "a curly quote", retype},
    {"\u2019", "", "a curly quote", retype},
    {"\u201c", "", "a curly quote", retype},
    {"\u201d", "", "a curly quote", retype},
    {"\u2011", "", "a typographic dash", "type '-'"},
    {"\u2013", "", "a typographic dash", "type '-'"},
    {"\u2014", "", "a typographic dash", "type '-'"},
    {"\u2212", "", "a typographic minus", "type '-'"},
    {"\uff1a", "", "a full-width colon", retype},
    {"\uff0c", "", "a full-width comma", retype},
};

}  // namespace

const Lookalike* lookalike_at(std::string_view text) {
  if (text.empty() || static_cast<unsigned char>(text.front()) < 0x80) return nullptr;
  for (const Lookalike& lookalike : lookalikes) {
    if (text.starts_with(lookalike.character)) return &lookalike;
  }
  return nullptr;
}

InputError with_lookalike_named(const InputError& error, const TextFile& file) {
  if (error.place.file != file.name || error.place.line == 0) return error;
  std::string_view line = file.text;
  for (int number = 1; number < error.place.line; ++number) line.remove_prefix(line.find('\n') + 1);
  line = line.substr(0, line.find('\n'));
  line = line.substr(0, line.starts_with('#') ? 0 : line.find(" #"));
  for (std::size_t i = 0; i < line.size(); ++i) {
    const Lookalike* found = lookalike_at(line.substr(i));
    if (found == nullptr) continue;
    if (error.cause.find(found->name) != std::string::npos) break;
    return {error.place, fmt::format("{} (column {} holds {}; {})", error.cause,
                                     text_width(line.substr(0, i)) + 1, found->name, found->remedy)};
  }
  return error;
}

}  // namespace verbcheck::files
