// The JSON Schema, made from the forms and verbs that the loader itself goes by.
#include "files/json.hpp"
#include "harness/compiler/verb.hpp"
#include "harness/hardware.hpp"
#include "harness/loader/declarations.hpp"

namespace verbcheck::harness {
namespace {

using files::Json;

Json any_of(const std::vector<Json>& choices) { return Json::object({{"anyOf", choices}}); }

Json of_types(const files::Names& types) { return Json::object({{"type", types}}); }

Json array_of(const Json& item) { return {{"type", {"array", "null"}}, {"items", item}}; }

// "group-of-signals" for "a group of signals".
std::string definition_name(std::string_view name) {
  for (const std::string_view article : {"a ", "an ", "the "}) {
    if (name.starts_with(article)) name.remove_prefix(article.size());
  }
  std::string words(name);
  std::ranges::replace(words, ' ', '-');
  return words;
}

Json schema_of(std::string_view holds, Spellings words = {}) {
  const auto take = [&](std::string_view prefix) {
    const bool is_there = holds.starts_with(prefix);
    if (is_there) holds.remove_prefix(prefix.size());
    return is_there;
  };
  if (take("map of "))
    return {{"type", {"object", "null"}}, {"additionalProperties", schema_of(holds, words)}};
  if (take("list of ")) return any_of({schema_of(holds, words), array_of(schema_of(holds, words))});
  if (take("expression or ")) return any_of({schema_of("expression"), schema_of(holds, words)});
  if (!words.empty()) {
    return any_of(
        {Json::object({{"enum", words}}), Json::object({{"type", "string"}, {"pattern", " if .* else "}})});
  }
  if (holds == "variable") return of_types({"string"});
  if (holds == "text" || holds == "expression") return of_types({"string", "number", "boolean"});
  return Json::object({{"$ref", "#/definitions/" + definition_name(holds)}});
}

// Draft 7 ignores whatever stands beside a reference.
Json described(const Json& schema, std::string_view help) {
  Json result = schema.contains("$ref") ? any_of(std::vector(1, schema)) : schema;
  result["description"] = help;
  return result;
}

Json properties_of(const std::vector<Field>& fields) {
  Json properties = Json::object();
  for (const Field& field : fields) {
    properties[field.key] = described(schema_of(field.holds, field.words), field.help);
  }
  return properties;
}

Json schema_of(const Form& form) {
  return {
      {"type", {"object", "null"}},
      {"properties", properties_of(form.fields)},
      {"additionalProperties", form.other_keys_hold.empty() ? Json(false) : schema_of(form.other_keys_hold)}};
}

Json schema_of(const Verb& verb) {
  std::vector<Json> operands;
  if (!verb.holds.empty()) operands.push_back(schema_of(verb.holds));
  if (!verb.arguments.empty()) operands.push_back(schema_of(Form{verb.name, verb.arguments}));
  if (verb.may_stand_alone) operands.push_back(of_types({"null"}));
  Json properties = properties_of(verb.beside);
  properties[verb.name] = described(any_of(operands), verb.help);
  return Json::object({{"type", "object"},
                       {"required", Json::array({verb.name})},
                       {"properties", properties},
                       {"additionalProperties", false}});
}

Json steps_schema() {
  std::vector<Json> steps;
  files::Names alone;
  for (const Verb& verb : all_verbs()) {
    steps.push_back(schema_of(verb));
    if (verb.may_stand_alone) alone.push_back(verb.name);
  }
  steps.push_back(Json::object({{"enum", alone}}));
  return array_of(any_of(steps));
}

}  // namespace

std::string scenario_schema() {
  Json definitions = Json::object({{"steps", steps_schema()}});
  for (const auto& forms :
       {node_forms(), connection_forms(), thread_forms(), expectation_forms(), hardware_forms()}) {
    for (const Form* form : forms) definitions[definition_name(form->name)] = schema_of(*form);
  }
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "verbcheck scenario"}};
  schema.update(schema_of(scenario_form()));
  schema.update({{"type", "object"}, {"required", Json::array({"version"})}, {"definitions", definitions}});
  return files::json_text(schema);
}

}  // namespace verbcheck::harness
