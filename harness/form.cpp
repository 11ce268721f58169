#include "verbcheck/harness/form.hpp"

#include <algorithm>

#include "verbcheck/harness/compiler/expression.hpp"

namespace verbcheck::harness {

files::Names Form::keys() const {
  files::Names names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.key);
  return names;
}

files::YamlFields Form::read(const files::YamlNode& map) const {
  refuse_split_expression(map);
  return {map, std::string(name), keys()};
}

void refuse_split_expression(const files::YamlNode& map) {
  if (!map.is_map()) return;
  const std::span<const files::YamlEntry> entries = map.entries();
  for (std::size_t i = 0; i + 1 < entries.size(); ++i) {
    if (!entries[i].value.is_scalar() || !entries[i + 1].value.is_null()) continue;
    const std::string& text = entries[i].value.text();
    if (std::ranges::count(text, '(') > std::ranges::count(text, ')')) {
      entries[i].value.fail(files::in_quotes(text) + " is cut off at a comma; " + std::string(quote_commas));
    }
  }
}

}  // namespace verbcheck::harness
