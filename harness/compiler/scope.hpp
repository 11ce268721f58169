// The names that belong to a thread, to a call of a procedure, or to a member of a group.
#pragma once

#include <map>

#include "harness/compiler/value.hpp"

namespace verbcheck::harness {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

// What a step can set.
enum class Storage : std::uint8_t { variable, completion, async_event };

struct FieldInfo {
  std::string_view name;
  Type type{};
};

// A variable has one field, without a name.
std::span<const FieldInfo> fields_of(Storage storage);

struct Variable {
  Storage storage{};
  std::size_t number = 0;  // Its index in AddressSlips.
  std::vector<Register> fields;
};

// An argument that stands for a name which is declared elsewhere.
struct Alias {
  std::string name;
};

// A Value is the number of a member, or an argument.
using Binding = std::variant<Value, Variable, Alias>;

class Scope {
 public:
  Scope() = default;
  explicit Scope(const Scope* outer_scope) : outer(outer_scope), node(outer_scope->node) {}

  const Binding* find(std::string_view name) const {
    const auto found = names.find(name);
    if (found != names.end()) return &found->second;
    return outer == nullptr ? nullptr : outer->find(name);
  }

  const Scope* outer = nullptr;
  std::optional<Term> node;  // Where names are looked up.
  ByName<Binding> names;
  bool is_at_end = false;  // For `final` and `observe`, which see the threads' variables.
};

}  // namespace verbcheck::harness
