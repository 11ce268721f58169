#include "harness/form.hpp"

namespace verbcheck::harness {

files::Names Form::keys() const { return {fields, &Field::key}; }

files::YamlFields Form::read(const files::YamlNode& map) const { return {map, std::string(name), keys()}; }

}  // namespace verbcheck::harness
