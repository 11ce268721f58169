#include "files/yaml.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/ascii.hpp"
#include "files/quantity.hpp"
#include "files/yaml_data.hpp"

namespace verbcheck::files {
namespace {

const std::string& text_for(const YamlNode& node, std::string_view what) {
  if (!node.is_scalar()) node.fail_expecting(what);
  return node.text();
}

// Where the text of a scalar begins: after its quote, or on the line after its `|` or `>`.
std::size_t content_start(std::string_view source, std::size_t offset) {
  const std::string_view first = source.substr(offset, 1);
  if (first == "|" || first == ">") return std::min(source.size(), source.find('\n', offset));
  return first == "'" || first == "\"" ? offset + 1 : offset;
}

}  // namespace

bool YamlNode::is_null() const { return std::holds_alternative<std::monostate>(data_->content); }
bool YamlNode::is_scalar() const { return std::holds_alternative<std::string>(data_->content); }
bool YamlNode::is_list() const { return std::holds_alternative<YamlData::Items>(data_->content); }
bool YamlNode::is_map() const { return std::holds_alternative<YamlData::Entries>(data_->content); }

Place YamlNode::place() const { return data_->source->place(data_->offset); }

// Folding changes only blanks, so text and source can be walked together, up to the first escape.
Place YamlNode::place_at(std::size_t offset) const {
  if (!is_scalar()) return place();
  const std::string& source = data_->source->text();
  const std::string& text = this->text();
  std::size_t at = content_start(source, data_->offset);
  for (std::size_t i = 0; i < text.size() && i <= offset; ++i) {
    if (is_blank(text[i])) continue;
    while (at < source.size() && is_blank(source[at])) ++at;
    if (at == source.size() || source[at] != text[i]) return place();
    if (i < offset) ++at;
  }
  return data_->source->place(at);
}

void YamlNode::fail(const std::string& cause) const { throw InputError(place(), cause); }

void YamlNode::fail_expecting(std::string_view what) const {
  const char* other = is_list() ? "a list" : is_map() ? "a map" : "nothing";
  std::string cause = fmt::format("expected {}, but found {}", what, is_scalar() ? in_quotes(text()) : other);
  if (is_scalar() && what.starts_with("a map") && text().find(':') != std::string::npos) {
    cause += "; a colon needs a space after it";
  }
  fail(cause);
}

std::span<const YamlNode> YamlNode::items() const {
  if (is_null()) return {};
  if (!is_list()) fail_expecting("a list");
  return std::get<YamlData::Items>(data_->content);
}

std::span<const YamlEntry> YamlNode::entries() const {
  if (is_null()) return {};
  if (!is_map()) fail_expecting("a map");
  return std::get<YamlData::Entries>(data_->content);
}

std::optional<YamlNode> YamlNode::find(std::string_view key) const {
  for (const YamlEntry& entry : entries()) {
    if (entry.key.text() == key) return entry.value;
  }
  return std::nullopt;
}

std::vector<YamlNode> YamlNode::one_or_more() const {
  if (!is_list() && !is_null()) return {*this};
  return {items().begin(), items().end()};
}

const std::string& YamlNode::text() const {
  if (!is_scalar()) fail_expecting("a single value");
  return std::get<std::string>(data_->content);
}

bool YamlNode::boolean() const {
  const std::string& word = text_for(*this, "true or false");
  const auto is_among = [&](const Names& words) { return std::ranges::count(words, word) != 0; };
  if (is_among({"true", "True", "TRUE", "yes", "Yes", "on", "1"})) return true;
  if (is_among({"false", "False", "FALSE", "no", "No", "off", "0"})) return false;
  fail_expecting("true or false");
}

std::int64_t YamlNode::integer(std::int64_t least, std::int64_t most) const {
  const std::int64_t value = parse_integer(text_for(*this, "a whole number"), place());
  if (value < least) fail(fmt::format("{} is too small; the least is {}", value, least));
  if (value > most) fail(fmt::format("{} is too large; the most is {}", value, most));
  return value;
}

double YamlNode::number() const { return parse_number(text_for(*this, "a number"), place()); }
ByteCount YamlNode::size() const { return parse_size(text_for(*this, "a size"), place()); }
Nanoseconds YamlNode::time() const { return parse_time(text_for(*this, "a time"), place()); }
double YamlNode::bandwidth() const { return parse_bandwidth(text_for(*this, "a bandwidth"), place()); }

std::size_t YamlNode::one_of(std::string_view what, const Names& names) const {
  if (!is_scalar()) fail_expecting(fmt::format("the name of one {}", what));
  const auto name = std::ranges::find(names, text());
  if (name == names.end()) fail(unknown_name(what, text(), names));
  return static_cast<std::size_t>(name - names.begin());
}

YamlFields::YamlFields(YamlNode map, std::string what, const Names& keys)
    : map_(std::move(map)), what_(std::move(what)) {
  if (!map_.is_map() && !map_.is_null()) map_.fail_expecting("a map for " + what_);
  for (const auto& [key, value] : map_.entries()) {
    const std::string& word = key.text();
    if (std::ranges::find(keys, word) != keys.end()) continue;
    const bool lacks_space = value.is_null() && word.find(':') != std::string::npos;
    key.fail(fmt::format("unknown key {} in {}{}", in_quotes(word), what_,
                         lacks_space ? "; a colon needs a space after it" : suggestion(word, keys)));
  }
}

YamlNode YamlFields::required(std::string_view key) const {
  std::optional<YamlNode> value = optional(key);
  if (!value) map_.fail(fmt::format("{} needs the key '{}'", what_, key));
  return *std::move(value);
}

void require_version(const YamlNode& root, std::string_view key, int newest) {
  if (!root.is_map()) root.fail_expecting(fmt::format("a map that begins with '{}: {}'", key, newest));
  const std::optional<YamlNode> version = root.find(key);
  if (!version) {
    for (const YamlEntry& entry : root.entries()) {
      if (nearest_spelling(entry.key.text(), {key}))
        entry.key.fail(unknown_name("key", entry.key.text(), {key}));
    }
    root.fail(fmt::format("the key '{0}' is missing; begin the file with '{0}: {1}'", key, newest));
  }
  const std::int64_t number = version->integer(1);
  if (number > newest) version->fail(too_new(key, number, newest));
}

}  // namespace verbcheck::files
