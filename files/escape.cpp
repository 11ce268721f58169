#include "files/escape.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <boost/property_tree/xml_parser.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "files/text.hpp"
#include "files/utf8.hpp"

namespace verbcheck::files {
namespace {

using boost::algorithm::replace_all_copy;
namespace utf = boost::locale::utf;

bool is_made_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

bool is_negative_number(std::string_view text) {
  return text.size() > 1 && text[0] == '-' &&
         text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
}

// Terminals obey U+0080 to U+009F too, and XML has no U+FFFE or U+FFFF.
bool is_printable(utf::code_point code) {
  if (code < 0x80) return !is_control(static_cast<char>(code));
  return utf::is_valid_codepoint(code) && code >= 0xa0 && code != 0xfffe && code != 0xffff;
}

}  // namespace

std::string escape_markup(std::string_view text) {
  return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

std::string csv_field(std::string_view text) {
  const std::string_view start = trimmed(text).substr(0, 1);
  const bool is_formula = start.find_first_of("=+-@") == 0 && !is_negative_number(text);
  std::string field = (is_formula ? "'" : "") + printable(text);
  // Spreadsheets in many languages split at semicolons or tabs too.
  if (field.find_first_of(",;\t\"\n") == std::string::npos && trimmed(field) == field) return field;
  return '"' + replace_all_copy(field, "\"", "\"\"") + '"';
}

std::string yaml_scalar(std::string_view text) {
  const bool is_null = text.empty() || text == "null" || text == "Null" || text == "NULL";
  if (!is_null && is_made_of(text.substr(0, 1), "/_") && is_made_of(text, " /_.+-()") &&
      trimmed(text) == text) {
    return std::string(text);
  }
  const std::string escaped =
      printable(replace_all_copy(replace_all_copy(std::string(text), "\\", "\\\\"), "\"", "\\\""));
  return '"' + replace_all_copy(replace_all_copy(escaped, "\n", "\\n"), "\t", "\\t") + '"';
}

std::string shell_word(std::string_view text) {
  if (!text.empty() && is_made_of(text, "/_.,:=+-@%")) return std::string(text);
  return '\'' + replace_all_copy(std::string(text), "'", "'\\''") + '\'';
}

std::string printable(std::string_view text) {
  std::string result;
  for (auto at = text.begin(), next = at; at != text.end(); at = next) {
    if (is_printable(utf::utf_traits<char>::decode(next, text.end()))) {
      result.append(at, next);
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at));
      next = at + 1;
    }
  }
  return result;
}

}  // namespace verbcheck::files
