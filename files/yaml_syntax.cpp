#include "files/yaml_syntax.hpp"

#include <fmt/core.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>

#include "files/lookalikes.hpp"
#include "files/utf8.hpp"

namespace verbcheck::files {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::string_view rest_from(const YamlSource& source, std::size_t offset) {
  return std::string_view(source.text()).substr(std::min(offset, source.text().size()));
}

std::string plain_words(const std::string& message) {
  namespace said = YAML::ErrorMsg;
  if (message == said::END_OF_MAP || message == said::END_OF_SEQ || message == said::BLOCK_ENTRY) {
    return "this does not fit here; check the indentation, and any quotes or brackets before it";
  }
  if (message == said::MAP_VALUE) {
    return "a ':' cannot stand here; check the indentation, or put the value in quotes";
  }
  if (message == said::EOF_IN_SCALAR) return "the file ends inside quotes; is it cut short?";
  if (message == said::FLOW_END) return "this bracket closes nothing, or does not match the one that is open";
  if (message.starts_with(said::UNKNOWN_ANCHOR)) return "this alias names no earlier anchor";
  return "not valid YAML: " + message;
}

// YAML takes such a character for a letter, and reports an error only on a later line.
void refuse_invisible_character(const YamlSource& source, std::size_t offset) {
  const std::size_t line = source.line_start(offset);
  for (std::size_t at = source.line_start(line > 0 ? line - 1 : 0); at < offset; ++at) {
    const Lookalike* found = lookalike_at(rest_from(source, at));
    if (found != nullptr && !found->code.empty())
      source.fail(at, fmt::format("this is {}; {}", found->name, found->remedy));
  }
}

}  // namespace

void refuse_control_characters(const YamlSource& source) {
  const auto control = std::ranges::find_if(source.text(), is_control);
  if (control == source.text().end()) return;
  source.fail(static_cast<std::size_t>(control - source.text().begin()),
              "YAML cannot hold the control character " + in_quotes({&*control, 1}));
}

void refuse_tab(const YamlSource& source, std::size_t offset) {
  const std::size_t start = source.line_start(offset);
  const std::string_view line = rest_from(source, start);
  const std::size_t content = line.find_first_not_of(" \t");
  if (content == npos || line[content] == '\n' || line[content] == '#') return;
  const std::size_t tab = line.substr(0, content).find('\t');
  if (tab != npos) source.fail(start + tab, "a tab cannot indent YAML; use spaces");
}

void refuse_open_quote(const YamlSource& source, std::size_t offset) {
  const std::string_view rest = rest_from(source, offset);
  if (!rest.starts_with('"') && !rest.starts_with('\'')) return;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    const bool escapes = rest[0] == '"' ? rest[i] == '\\' : rest.substr(i, 2) == "''";
    if (escapes) {
      ++i;
    } else if (rest[i] == rest[0]) {
      return;
    }
  }
  source.fail(offset, "this quote is never closed; is the file cut short?");
}

void refuse_split_call(const YamlSource& source, std::size_t offset, std::string_view text) {
  if (std::ranges::count(text, '(') <= std::ranges::count(text, ')')) return;
  const std::string_view rest = rest_from(source, offset);
  const std::size_t end = rest.find_first_of(",]}");
  if (end == npos || rest[end] != ',') return;
  source.fail(offset,
              fmt::format("inside {{...}} or [...] a comma ends the value, here after {}; put the whole "
                          "expression in quotes",
                          in_quotes(text)));
}

std::size_t skip_properties(const YamlSource& source, std::size_t offset) {
  const std::string& text = source.text();
  while (offset < text.size() && (text[offset] == '&' || text[offset] == '!')) {
    if (text[offset] == '!' && !rest_from(source, offset).starts_with("!!")) {
      source.fail(offset, "'!' begins a YAML tag, which has no meaning here; for negation write 'not'");
    }
    offset = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n,]}", offset));
  }
  return std::min(offset, text.size());
}

void explain_syntax_error(const YamlSource& source, std::size_t offset, const std::string& message,
                          std::optional<std::size_t> open_bracket) {
  offset = std::min(offset, source.text().size());
  const bool unclosed =
      message == YAML::ErrorMsg::END_OF_MAP_FLOW || message == YAML::ErrorMsg::END_OF_SEQ_FLOW;
  if (unclosed && open_bracket) {
    const char bracket = source.text()[*open_bracket];
    if (trimmed(rest_from(source, offset)).empty()) {
      source.fail(*open_bracket, fmt::format("this '{}' is never closed; is the file cut short?", bracket));
    }
    source.fail(offset, fmt::format("expected a comma, or the end of the '{}' of line {}", bracket,
                                    source.place(*open_bracket).line));
  }
  if (rest_from(source, offset).starts_with("```"))
    source.fail(offset, "this is a Markdown fence; delete its line");
  refuse_tab(source, offset);
  refuse_invisible_character(source, offset);
  source.fail(offset, plain_words(message));
}

}  // namespace verbcheck::files
