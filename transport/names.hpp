// The spellings that files, options and reports use. An enumeration has them if `spellings(Enum)` is
// declared beside it, listing them in the order of its members.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace verbcheck {

using Spellings = std::span<const std::string_view>;

template <class Enum>
std::string_view name_of(Enum member) {
  return spellings(member)[static_cast<std::size_t>(member)];
}

template <class Enum>
std::vector<Enum> all_of() {
  std::vector<Enum> members;
  for (std::size_t i = 0; i < spellings(Enum{}).size(); ++i) members.push_back(static_cast<Enum>(i));
  return members;
}

template <class Enum>
std::optional<Enum> named(std::string_view name) {
  for (const Enum member : all_of<Enum>()) {
    if (name_of(member) == name) return member;
  }
  return std::nullopt;
}

}  // namespace verbcheck
