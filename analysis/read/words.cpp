#include "analysis/read/words.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "files/quantity.hpp"
#include "files/text.hpp"

namespace verbcheck::analysis {

std::string_view take_line(std::string_view& rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  return line;
}

std::string_view take_word(std::string_view& rest, std::string_view separators) {
  const auto start =
      std::ranges::find_if(rest, [&](char c) { return std::ranges::count(separators, c) == 0; });
  const auto end = std::find_first_of(start, rest.end(), separators.begin(), separators.end());
  rest = {end, rest.end()};
  return {start, end};
}

Words split(std::string_view text, std::string_view separators) {
  Words words;
  for (std::string_view word; !(word = take_word(text, separators)).empty();) words.push_back(word);
  return words;
}

std::string plain_text(std::string_view text) {
  if (!contains(text, "\x1b") && !contains(text, "\u00a0") && !contains(text, "\u202f"))
    return std::string(text);
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\x1b[")) {
      for (i += 2; i < text.size() && !is_letter(text[i]);) ++i;
    } else if (rest.starts_with("\u00a0") || rest.starts_with("\u202f")) {
      plain += ' ';
      i += rest.starts_with("\u00a0") ? 1 : 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

std::string key_of(std::string_view text) {
  std::string key(text);
  auto end = key.begin();
  for (const char letter : text) {
    *end = static_cast<char>(letter | ('a' - 'A'));  // Digits have that bit already.
    end += is_letter(letter) || is_digit(letter) ? 1 : 0;
  }
  key.erase(end, key.end());
  return key;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::optional<Number> number_in(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || !std::isfinite(value)) return std::nullopt;

  const std::string_view mantissa = word.substr(0, word.find_first_of("eE"));
  const std::size_t point = mantissa.find('.');
  const double decimals = point == word.npos ? 0 : static_cast<double>(mantissa.size() - point - 1);
  const auto exponent =
      mantissa.size() < word.size() ? number_in(word.substr(mantissa.size() + 1)) : Number{};
  return Number{value, std::pow(10, exponent.value_or(Number{}).value - decimals)};
}

std::optional<std::uint64_t> count_in(std::string_view word, double thousand) {
  const std::size_t digits = word.find_last_of("0123456789.") + 1;
  const auto number = number_in(word.substr(0, digits));
  const std::string_view suffix = files::trimmed(word.substr(digits));
  double scale = 1;
  if (const auto unit = files::size_unit(suffix)) {
    scale = static_cast<double>(*unit);
  } else if (!suffix.empty()) {
    const std::string key = key_of(suffix);
    const std::size_t power = key.size() == 1 ? std::string_view("kmg").find(key) : key.npos;
    if (power == key.npos) return std::nullopt;
    scale = std::pow(thousand, power + 1);
  }
  if (!number || number->value < 0 || number->value * scale > 1e15) return std::nullopt;
  if (scale == 1 && number->value != std::floor(number->value)) return std::nullopt;
  return std::llround(number->value * scale);
}

}  // namespace verbcheck::analysis
