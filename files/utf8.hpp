#pragma once

#include <string_view>

namespace verbcheck::files {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

constexpr bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// A control character other than a line end or a tab.
constexpr bool is_control(char byte) {
  return (static_cast<unsigned char>(byte) < 0x20 && byte != '\n' && byte != '\t') || byte == 0x7f;
}

}  // namespace verbcheck::files
