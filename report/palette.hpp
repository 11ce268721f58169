#pragma once

#include "files/escape.hpp"

namespace verbcheck::report {

// Colours text for a terminal, or leaves it plain. Control characters in the text are always escaped.
class Palette {
 public:
  Palette() = default;
  explicit Palette(bool coloured) : coloured_(coloured) {}

  std::string good(std::string_view text) const { return paint("1;32", text); }
  std::string bad(std::string_view text) const { return paint("1;31", text); }
  std::string notable(std::string_view text) const { return paint("33", text); }
  std::string strong(std::string_view text) const { return paint("1", text); }
  std::string faint(std::string_view text) const { return paint("2", text); }

 private:
  std::string paint(const char* code, std::string_view text) const {
    const std::string safe = files::printable(text);
    return coloured_ && !safe.empty() ? std::string("\x1b[") + code + "m" + safe + "\x1b[0m" : safe;
  }

  bool coloured_ = false;
};

}  // namespace verbcheck::report
