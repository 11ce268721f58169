// Reads text files into one form: UTF-8, lines that end in "\n", and no byte-order mark.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "files/input_error.hpp"
#include "transport/ids.hpp"

namespace verbcheck::files {

inline constexpr ByteCount default_size_limit = ByteCount{4} << 20;

struct TextFile {
  std::string name;  // As the user gave it, or "<stdin>".
  std::string text;

  bool operator==(const TextFile&) const = default;
};

// Reads a file or a pipe, or standard input for "-". Throws InputError if it is missing, too large or binary.
// From then on write_output refuses to overwrite that file.
TextFile read_text(const std::string& path, ByteCount size_limit = default_size_limit);

// What read_text does to the bytes. UTF-16 and UTF-32 are converted. Other bytes that are not UTF-8 stay as
// they are, so show text through printable().
TextFile decode_text(std::string name, std::string_view bytes);

// The line and column of a byte of the text.
Place place_in(const TextFile& file, std::size_t offset);

// In characters, not bytes.
std::size_t text_width(std::string_view text);

// Broken at spaces into lines of at most `width` characters, each ended by "\n".
std::string wrapped(std::string_view text, std::size_t width);

std::string_view trimmed(std::string_view text);

// Splits at commas and trims each item. Empty items are kept, so there is at least one.
std::vector<std::string_view> comma_separated(std::string_view list);

}  // namespace verbcheck::files
