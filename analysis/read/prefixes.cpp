#include "analysis/read/prefixes.hpp"

#include <algorithm>

#include "analysis/read/words.hpp"
#include "files/text.hpp"

namespace verbcheck::analysis {
namespace {

bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

// A run of letters and digits, or one other character. It is removed from `rest`, with the blanks before it.
std::string_view take_token(std::string_view& rest) {
  const auto start = std::ranges::find_if_not(rest, files::is_blank);
  auto end = std::find_if_not(start, rest.end(), is_in_name);
  if (end == start && end != rest.end()) ++end;
  rest = {end, rest.end()};
  return {start, end};
}

bool is_number(std::string_view token) { return std::ranges::all_of(token, is_digit); }

// What follows the prefix, if the line has one of the same shape as `example`: the same punctuation, with any
// number for a number and any name for a name. Words alone have no shape, and must be the same.
std::optional<std::string_view> after_prefix(std::string_view line, std::string_view example) {
  const bool is_literal =
      std::ranges::all_of(example, [](char c) { return is_letter(c) || files::is_blank(c); });
  for (std::string_view wanted; !(wanted = take_token(example)).empty();) {
    const std::string_view found = take_token(line);
    const bool is_alike = !is_literal && !found.empty() && is_in_name(wanted[0]) && is_in_name(found[0]) &&
                          (is_number(found) || !is_number(wanted));
    if (found != wanted && !is_alike) return std::nullopt;
  }
  return line;
}

// Where the program's own text begins, if the line is one with known text.
std::optional<std::size_t> known_start(std::string_view line) {
  for (const std::string_view start :
       {"#bytes", "# OSU ", "# Size", "+----------", "hca_id:", "# nThread ", "#       size "}) {
    if (const std::size_t at = line.find(start); at != line.npos) return at;
  }
  const std::size_t bytes = contains(line, "usec/xfer") ? line.find("bytes") : line.npos;
  if (bytes == line.npos) return std::nullopt;
  const std::string_view before = line.substr(0, line.find_last_not_of(' ', bytes - 1) + 1);
  return bytes > 0 && before.ends_with("name") ? before.size() - 4 : bytes;
}

bool is_time_stamp(std::string_view word) {
  const bool date = word.size() >= 10 && word[4] == '-' && word[7] == '-';
  const bool clock = word.size() >= 8 && word[2] == ':' && word[5] == ':';
  const auto fits = [](char c) {
    return is_digit(c) || std::string_view("-:.,+TZ").find(c) != std::string_view::npos;
  };
  return (date || clock) && is_digit(word[0]) && std::ranges::all_of(word, fits);
}

// srun's "3:" or pdsh's "node17:". The programs' own keys have no digits.
bool is_rank_label(std::string_view word) {
  return word.ends_with(':') && std::ranges::any_of(word, is_digit);
}

// How much of the start of the line is one label of a launcher or a CI log, or 0. These are plain enough to
// be told without an example, as they must be where a table has lost its titles.
std::size_t label_length(std::string_view line) {
  for (const std::string_view stream : {"<stdout>:", "<stderr>:"}) {
    if (const auto at = line.find(stream); at != line.npos) return at + stream.size();
  }
  if (line.starts_with('[') && !line.starts_with("[thread")) return line.find(']') + 1;  // npos wraps to 0.
  const std::string_view word = {line.begin(), std::ranges::find_if(line, files::is_blank)};
  const bool is_label = word == ">" || is_time_stamp(word) || is_rank_label(word);
  return is_label && word.size() < line.size() ? word.size() : 0;
}

std::string_view without_labels(std::string_view line) {
  constexpr int most_labels = 4;
  line = files::trimmed(line);
  for (int i = 0; i < most_labels; ++i) line = files::trimmed(line.substr(label_length(line)));
  return line;
}

// docker compose's "client-1 |", the journal's "unit[42]:", kubectl's "[pod/a/b]", or a rank's label.
std::string_view writer_in(std::string_view prefix) {
  const Words words = split(prefix);
  if (words.empty()) return {};
  const std::string_view first = words.front();
  const bool is_service = words.size() > 1 && words[1] == "|" && is_letter(first[0]);
  const bool is_rank = is_rank_label(first) && first.find(':') + 1 == first.size();
  if (is_service || is_rank || first.starts_with("[pod/") || contains(first, "]<std"))
    return first.substr(0, first.find('<'));
  const auto process = std::ranges::find_if(words, [](std::string_view word) {
    return word.size() > 4 && is_letter(word[0]) && word.ends_with("]:") && is_digit(word[word.size() - 3]);
  });
  return process == words.end() ? std::string_view() : *process;
}

}  // namespace

// CRI's lines are "TIME STREAM TAG TEXT". The tag P says that the next one of that stream goes on with it.
std::string take_log_line(std::string_view& rest, int& number) {
  constexpr std::string_view partial = " stdout P ";
  constexpr std::string_view full = " stdout F ";
  const auto tag_of = [&](std::string_view any) {
    return any.substr(std::min(any.find(' '), any.size()), partial.size());
  };
  ++number;
  std::string line(take_line(rest));
  if (tag_of(line) != partial) return line;
  line.replace(line.find(' '), full.size(), full);
  while (!rest.empty()) {
    const std::string_view part = take_line(rest);
    ++number;
    const std::string_view tag = tag_of(part);
    if (tag == partial || tag == full) line += part.substr(part.find(' ') + tag.size());
    if (tag != partial && !tag.starts_with(" stderr ")) break;
  }
  return line;
}

// Words before a single line are someone's remark, so a line next to it must have the prefix too.
LogPrefixes::LogPrefixes(std::string_view file) {
  constexpr std::size_t most_shapes = 16;
  constexpr std::size_t longest_prefix = 512;
  std::string_view previous;
  for (std::string_view rest = file; !rest.empty() && examples_.size() < most_shapes;) {
    const std::string_view line = take_line(rest);
    if (line.empty()) continue;
    if (const std::size_t start = known_start(line.substr(0, longest_prefix)).value_or(0); start > 0) {
      const std::string prefix(files::trimmed(plain_text(line.substr(0, start))));
      const auto is_same_shape = [&](const std::string& known) { return after_prefix(prefix, known) == ""; };
      const auto has_it = [&](std::string_view other) {
        return after_prefix(plain_text(other.substr(0, longest_prefix)), prefix).has_value();
      };
      std::string_view below = rest;
      if (!prefix.empty() && std::ranges::none_of(examples_, is_same_shape) &&
          (has_it(previous) || has_it(take_word(below, "\n"))))
        examples_.push_back(prefix);
    }
    previous = line;
  }
  std::ranges::sort(examples_, std::greater{}, &std::string::size);
}

LogLine LogPrefixes::strip(std::string_view raw) const {
  const std::string plain = plain_text(raw);
  const std::string_view line = plain;
  for (const std::string& example : examples_) {
    if (const std::optional<std::string_view> rest = after_prefix(line, example))
      return {std::string(without_labels(*rest)),
              std::string(writer_in(line.substr(0, line.size() - rest->size())))};
  }
  return {std::string(without_labels(line))};
}

}  // namespace verbcheck::analysis
