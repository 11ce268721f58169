// The lines, words and numbers of a terminal's text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/ascii.hpp"

namespace verbcheck::analysis {

using files::is_digit;
using files::is_letter;

using Words = std::vector<std::string_view>;

// No benchmark prints a longer row or banner, and splitting it would take much memory.
inline constexpr std::size_t longest_line = 65536;

// Removes the first line and its line end from `rest`, and returns the line.
std::string_view take_line(std::string_view& rest);

// The pieces between runs of separators: the first, which is removed from `rest`, or all.
std::string_view take_word(std::string_view& rest, std::string_view separators);
Words split(std::string_view text, std::string_view separators = " \t");

// Without colour codes, and with plain spaces for those that do not break.
std::string plain_text(std::string_view text);

// Lower case, and letters and digits only: "Number of qps" and "Number_of_qps" are one key.
std::string key_of(std::string_view text);

bool contains(std::string_view text, std::string_view part);

struct Number {
  double value = 0;
  double step = 0;  // The value of one unit in its last printed digit.
};

// Finite, and with nothing after it.
std::optional<Number> number_in(std::string_view word);

// "4096", "4KiB", or "1.5k", where k, m and g are powers of `thousand`.
std::optional<std::uint64_t> count_in(std::string_view word, double thousand);

}  // namespace verbcheck::analysis
