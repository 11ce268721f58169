#include "verbcheck/files/yaml_runs.hpp"

#include <yaml-cpp/null.h>

#include <algorithm>

#include "verbcheck/files/ascii.hpp"

namespace verbcheck::files {
namespace {

// A larger entry is searched for runs of its own. These also bound what a failed attempt costs.
constexpr std::size_t longest_entry = 4 * least_run_bytes;
constexpr int deepest_entry = 12;
constexpr std::size_t longest_key = 1000;  // YAML allows 1,024 characters.

bool may_begin_word(char c, char next) {
  if (c == '-') return is_digit(next);
  return is_letter(c) || is_digit(c) || !is_ascii(c) || c == '_' || c == '(' || c == '/' || c == '<';
}

bool ends_word(char c, bool in_brackets) {
  if (c == '\0' || c == '\n' || c == '\t' || c == ':' || c == '#') return true;
  return in_brackets && (c == ',' || c == '?' || c == '[' || c == ']' || c == '{' || c == '}');
}

// Each function reads one thing and moves past it, or returns false if that is not plain. A collection in
// lines ends at any line that is not indented like its entries: an entry counts as whole only if a sibling
// follows.
class PlainReader {
 public:
  PlainReader(std::string_view text, std::size_t start, std::vector<PlainEvent>& events)
      : text_(text.substr(0, start + longest_entry)), at_(start), events_(events) {}

  // At the next entry, if there is one.
  std::size_t position() const { return at_; }
  std::size_t column() const { return at_ - (text_.rfind('\n', at_ - 1) + 1); }

  bool is_at_dash() const { return peek() == '-' && peek(1) == ' '; }

  bool is_at_key() {
    const std::size_t start = at_;
    const std::size_t count = events_.size();
    const bool found = key(false);
    at_ = start;
    events_.resize(count);
    return found;
  }

  bool entry_in_lines(YamlKind kind, std::size_t indent, int depth) {
    const bool is_item = kind == YamlKind::list;
    if (is_item) {
      if (!is_at_dash()) return false;
      const std::size_t dash = at_++;
      skip(' ');
      if (is_at_dash() || is_at_key()) return collection_in_lines(indent + at_ - dash, depth + 1);
    } else if (!key(false)) {
      return false;
    }
    if (!anchor_if_any()) return false;
    if (peek() != '\n') return value(false, depth) && next_line();
    skip_blanks();
    // A map's list may stand as far left as its key.
    const bool is_inside = column() > indent || (column() == indent && !is_item && is_at_dash());
    return is_inside && collection_in_lines(column(), depth + 1);
  }

  // With the comma after it, unless it is the last of the brackets that end with `closer`.
  bool entry_in_brackets(YamlKind kind, int depth, char closer = ',') {
    if ((kind == YamlKind::map && !key(true)) || !anchor_if_any() || !value(true, depth)) return false;
    skip_blanks();
    if (peek() != ',') return peek() == closer;
    ++at_;
    skip_blanks();
    return true;
  }

 private:
  using Kind = PlainEvent::Kind;

  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void skip(char c) {
    while (peek() == c) ++at_;
  }

  void skip_blanks() {
    while (peek() == ' ' || peek() == '\n') ++at_;
  }

  // Past the end of this line, and any blank lines and comments.
  bool next_line() {
    skip(' ');
    const auto is_at_comment = [&] {
      return peek() == '#' && (text_[at_ - 1] == ' ' || text_[at_ - 1] == '\n');
    };
    if (peek() != '\n' && !is_at_comment()) return false;
    for (skip_blanks(); is_at_comment(); skip_blanks()) at_ = std::min(text_.size(), text_.find('\n', at_));
    return true;
  }

  void note(Kind kind, std::size_t offset, bool in_brackets = false) {
    events_.push_back(
        {kind, in_brackets, static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(at_ - offset)});
  }

  bool scalar(bool in_brackets) {
    const std::size_t start = at_;
    const char first = peek();
    if (first == '"' || first == '\'') {
      for (++at_; peek() != first; ++at_) {
        if (peek() == '\\' || peek() == '\n' || peek() == '\0') return false;
      }
      ++at_;
      note(Kind::quoted, start);
      return true;
    }
    if (!may_begin_word(first, peek(1))) return false;
    while (!ends_word(peek(), in_brackets)) ++at_;
    while (text_[at_ - 1] == ' ') --at_;
    if (text_[at_ - 1] == ',') return false;  // Most likely this line is inside brackets.
    note(Kind::word, start);
    return at_ - start != 4 || !YAML::IsNullString(std::string(text_.substr(start, 4)));
  }

  bool key(bool in_brackets) {
    const std::size_t start = at_;
    if (!scalar(in_brackets) || peek() != ':' || at_ - start > longest_key) return false;
    const bool is_json = in_brackets && events_.back().kind == Kind::quoted;
    ++at_;
    if (peek() != ' ' && peek() != '\n' && !is_json) return false;
    skip(' ');
    return true;
  }

  bool signed_name(Kind kind) {
    const std::size_t start = at_++;
    while (is_letter(peek()) || is_digit(peek()) || peek() == '_' || peek() == '-') ++at_;
    note(kind, start);
    return at_ > start + 1;
  }

  // What the anchor names must follow.
  bool anchor_if_any() {
    if (peek() != '&') return true;
    if (!signed_name(Kind::anchor) || (peek() != ' ' && peek() != '\n')) return false;
    skip(' ');
    return peek() != '*';
  }

  bool value(bool in_brackets, int depth) {
    if (peek() == '*') return signed_name(Kind::alias);
    if (peek() != '[' && peek() != '{') return scalar(in_brackets);
    if (depth >= deepest_entry) return false;
    const bool is_list = peek() == '[';
    const char closer = is_list ? ']' : '}';
    note(is_list ? Kind::list : Kind::map, at_, true);
    ++at_;
    for (skip_blanks(); peek() != closer;) {
      if (!entry_in_brackets(is_list ? YamlKind::list : YamlKind::map, depth + 1, closer)) return false;
    }
    note(Kind::end, at_);
    ++at_;
    return true;
  }

  bool collection_in_lines(std::size_t indent, int depth) {
    if (depth >= deepest_entry) return false;
    const bool is_list = is_at_dash();
    note(is_list ? Kind::list : Kind::map, at_);
    do {
      if (!entry_in_lines(is_list ? YamlKind::list : YamlKind::map, indent, depth)) return false;
    } while (column() == indent && is_at_dash() == is_list);
    note(Kind::end, at_);
    return true;
  }

  std::string_view text_;
  std::size_t at_;
  std::vector<PlainEvent>& events_;
};

// The run whose first entry is at `start`. `indent` is that of its lines, or nothing in brackets. It cuts out
// nothing unless it has at least three entries.
PlainRun run_at(std::string_view text, std::size_t start, std::optional<std::size_t> indent) {
  PlainRun run{.in_brackets = !indent, .from = start, .to = start};
  PlainReader first(text, start, run.events);
  run.kind = (indent ? !first.is_at_dash() : first.is_at_key()) ? YamlKind::map : YamlKind::list;
  std::size_t events_cut = 0;
  for (std::size_t at = start, count = 0; run.events.size() <= 2 * yaml_node_limit; ++count) {
    if (count == 1) run.events.clear();
    const std::size_t events_before = run.events.size();
    PlainReader reader(text, at, run.events);
    if (!(indent ? reader.entry_in_lines(run.kind, *indent, 0) : reader.entry_in_brackets(run.kind, 0)))
      break;
    if (count == 1) run.from = at;
    if (count >= 1) run.to = at;
    run.next_node = run.events[events_before].offset;
    events_cut = events_before;
    if (indent && reader.column() != *indent) break;
    at = reader.position();
  }
  run.events.resize(events_cut);
  return run;
}

}  // namespace

std::vector<PlainRun> find_plain_runs(std::string_view text, std::size_t least_bytes) {
  std::vector<PlainRun> runs;
  if (text.size() < least_bytes) return runs;
  // An entry may begin on any line, and after any comma.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool begins_line = at == 0 || text[at - 1] == '\n';
    if (!begins_line && text[at - 1] != ',') continue;
    const std::size_t start = std::min(text.size(), text.find_first_not_of(begins_line ? " " : " \n", at));
    PlainRun run = run_at(text, start, begins_line ? std::optional(start - at) : std::nullopt);
    if (run.to > start) at = run.to;
    if (run.to - run.from >= least_bytes) runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace verbcheck::files
