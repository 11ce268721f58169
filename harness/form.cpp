#include "harness/form.hpp"

namespace verbcheck::harness {

files::Names Form::keys() const {
  files::Names names;
  names.reserve(fields.size());
  for (const Field& field : fields) names.push_back(field.key);
  return names;
}

files::YamlFields Form::read(const files::YamlNode& map) const { return {map, std::string(name), keys()}; }

}  // namespace verbcheck::harness
