#include "files/escape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "files/text.hpp"
#include "files/utf8.hpp"

namespace verbcheck::files {
namespace {

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

std::string replaced(std::string_view text, char old, std::string_view replacement) {
  std::string result;
  for (const char c : text) result += c == old ? replacement : std::string_view(&c, 1);
  return result;
}

bool is_negative_number(std::string_view text) {
  return text.size() > 1 && text[0] == '-' &&
         text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
}

// Terminals obey U+0080 to U+009F too, and XML has no U+FFFE or U+FFFF.
bool is_printable(std::string_view character) {
  if (character.size() == 1) return !is_control(character[0]);
  return character >= "\u00a0" && character != "\xef\xbf\xbe" && character != "\xef\xbf\xbf";
}

}  // namespace

std::string escape_markup(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      case '\'': result += "&#39;"; break;
      default: result += c;
    }
  }
  return result;
}

std::string csv_field(std::string_view text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool is_formula = start.find_first_of("=+-@") == 0 && !is_negative_number(text);
  std::string field = (is_formula ? "'" : "") + printable(text);
  // Spreadsheets in many languages split at semicolons or tabs too.
  if (field.find_first_of(",;\t\"\n") == std::string::npos && trimmed(field) == field) return field;
  return '"' + replaced(field, '"', "\"\"") + '"';
}

std::string yaml_scalar(std::string_view text) {
  const bool is_null = text.empty() || text == "null" || text == "Null" || text == "NULL";
  if (!is_null && is_made_of(text.substr(0, 1), "/_") && is_made_of(text, " /_.+-()") &&
      trimmed(text) == text) {
    return std::string(text);
  }
  const std::string escaped = printable(replaced(replaced(text, '\\', "\\\\"), '"', "\\\""));
  return '"' + replaced(replaced(escaped, '\n', "\\n"), '\t', "\\t") + '"';
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && is_made_of(text, "/_.,:=+-@%")) return std::string(text);
  return '\'' + replaced(text, '\'', "'\\''") + '\'';
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(size, 1));
    if (size != 0 && is_printable(character)) {
      result += character;
    } else {
      for (const char byte : character) result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(character.size());
  }
  return result;
}

}  // namespace verbcheck::files
