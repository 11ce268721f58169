#include "files/spelling.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "files/escape.hpp"
#include "files/lookalikes.hpp"
#include "files/utf8.hpp"

namespace verbcheck::files {
namespace {

constexpr std::size_t longest_word = 64;
constexpr std::size_t most_names_listed = 12;

// Case, and the choice between '-' and '_', are ignored when names are compared.
std::string folded(std::string_view word) {
  std::string result(word);
  for (char& c : result) c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], before[j - 2] + 1);
    }
    std::swap(before, last);
    std::swap(last, row);
  }
  return last[b.size()];
}

// Lower is nearer. Twice the edit distance, so that a swap can beat a replacement.
std::optional<std::size_t> remoteness(const std::string& word, const std::string& name) {
  const auto [shorter, longer] = std::minmax({word.size(), name.size()});
  if (longer > longest_word) return std::nullopt;
  const std::size_t distance = edit_distance(word, name);
  const bool close = distance <= std::max<std::size_t>(1, longer / 3) && distance < longer;
  const bool extends = shorter >= 3 && (word.starts_with(name) || name.starts_with(word));
  if (!close && !extends) return std::nullopt;
  const bool same_letters = std::is_permutation(word.begin(), word.end(), name.begin(), name.end());
  return 2 * distance + (same_letters ? 0 : 1);
}

}  // namespace

std::optional<std::string> nearest_spelling(std::string_view word, const Names& names) {
  if (word.size() > longest_word) return std::nullopt;
  const std::string folded_word = folded(word);
  std::optional<std::string> nearest;
  std::size_t least = 0;
  for (const std::string_view name : names) {
    const std::optional<std::size_t> far = remoteness(folded_word, folded(name));
    if (!far || (nearest && *far >= least)) continue;
    nearest = name;
    least = *far;
  }
  return nearest;
}

std::string suggestion(std::string_view word, const Names& names) {
  if (const auto nearest = nearest_spelling(word, names))
    return "; did you mean " + in_quotes(*nearest) + "?";
  if (names.empty()) return "";
  if (names.size() <= 2 * most_names_listed) return "; expected " + listed(names, "or");
  Names some = names;
  some.resize(most_names_listed);
  const std::string rest = "one of " + std::to_string(names.size() - some.size()) + " more";
  some.emplace_back(rest);
  return "; expected " + listed(some, "or");
}

std::string unknown_name(std::string_view what, std::string_view word, const Names& names) {
  return "unknown " + std::string(what) + " " + in_quotes(word) + suggestion(word, names);
}

std::string too_new(std::string_view key, std::int64_t found, std::int64_t newest) {
  return fmt::format("{0} {1} is newer than this verbcheck, which reads {0} {2}; upgrade verbcheck", key,
                     found, newest);
}

std::string listed(const Names& names, std::string_view conjunction) {
  if (names.size() < 2) return std::string(names.empty() ? "" : names.front());
  return fmt::format("{} {} {}", fmt::join(names.begin(), names.end() - 1, ", "), conjunction, names.back());
}

std::string in_quotes(std::string_view text) {
  std::size_t size = std::min({text.size(), text.find('\n'), longest_word});
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown;
  for (std::size_t i = 0; i < size;) {
    const Lookalike* odd = lookalike_at(text.substr(i));
    const bool is_invisible = odd != nullptr && !odd->code.empty();
    shown += is_invisible ? odd->code : text.substr(i, 1);
    i += is_invisible ? odd->character.size() : 1;
  }
  return "'" + printable(shown) + (size < text.size() ? "...'" : "'");
}

}  // namespace verbcheck::files
