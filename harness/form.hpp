// The keys that a map of a scenario may have. The loader and the JSON Schema both work from these.
#pragma once

#include <string_view>
#include <vector>

#include "files/yaml.hpp"

namespace verbcheck::harness {

struct Field {
  std::string_view key;
  // "expression", "text", "steps", or the name of a form, after any of the prefixes "map of ", "list of "
  // (which also takes one alone) and "expression or ".
  std::string_view holds;
  std::string_view help;
  Spellings words{};  // Values for an editor to offer.
};

struct Form {
  std::string_view name;  // As messages say it: "a buffer".
  std::vector<Field> fields;
  std::string_view other_keys_hold{};  // For the schema, where keys can also be names.

  files::Names keys() const;

  // Refuses any other key.
  files::YamlFields read(const files::YamlNode& map) const;
};

}  // namespace verbcheck::harness
