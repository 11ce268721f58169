// Members of an enumeration, from the names that a user wrote. An unknown name throws an InputError at
// `place` with the nearest spelling. `what` is for that message: "unknown guarantee 'x'".
#pragma once

#include "files/input_error.hpp"
#include "files/spelling.hpp"
#include "transport/enum_set.hpp"
#include "transport/names.hpp"

namespace verbcheck::files {

template <class Enum>
Enum member_named(std::string_view name, std::string_view what, const Place& place = {}) {
  const std::optional<Enum> member = named<Enum>(name);
  if (!member) throw InputError(place, unknown_name(what, name, spellings(Enum{})));
  return *member;
}

template <class Enum>
EnumSet<Enum> members_named(const Names& names, std::string_view what, const Place& place = {}) {
  EnumSet<Enum> set;
  for (const std::string_view name : names) set.add(member_named<Enum>(name, what, place));
  return set;
}

}  // namespace verbcheck::files
