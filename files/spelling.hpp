// Words for messages about names that are not known.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace verbcheck::files {

// A view of names, from a braced list or any range of strings. The strings must outlive it.
class Names : public std::vector<std::string_view> {
 public:
  Names() = default;
  Names(std::initializer_list<std::string_view> names) : vector(names) {}
  template <std::ranges::range Range>
  Names(const Range& names) {
    for (const auto& name : names) emplace_back(name);
  }
  template <class Range, class Item, class Name>
  Names(const Range& items, Name Item::*name) {
    for (const Item& item : items) emplace_back(item.*name);
  }
};

// The name that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest_spelling(std::string_view word, const Names& names);

// "; did you mean 'x'?", or else "; expected a, b or c", or nothing where there are no names.
std::string suggestion(std::string_view word, const Names& names);

// "unknown key 'sise'; did you mean 'size'?", where `what` is "key".
std::string unknown_name(std::string_view what, std::string_view word, const Names& names);

// "format 2 is newer than this verbcheck, ...", where `key` is "format".
std::string too_new(std::string_view key, std::int64_t found, std::int64_t newest);

// "a, b or c", where `conjunction` is "or".
std::string listed(const Names& names, std::string_view conjunction);

// In single quotes, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);

}  // namespace verbcheck::files
