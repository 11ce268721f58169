#include <fmt/core.h>

#include "harness/compiler/step.hpp"

namespace verbcheck::harness {
namespace {

using files::YamlNode;

constexpr std::size_t longest_summary = 100;

const Verb* find_verb(std::string_view name) {
  static const std::unordered_map<std::string_view, const Verb*> by_name = [] {
    std::unordered_map<std::string_view, const Verb*> verbs;
    for (const Verb& verb : all_verbs()) verbs[verb.name] = &verb;
    return verbs;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

bool lists(const std::vector<Field>& fields, std::string_view key) {
  return std::ranges::find(fields, key, &Field::key) != fields.end();
}

[[noreturn]] void refuse_verb(const YamlNode& key) {
  files::Names names;
  for (const Verb& verb : all_verbs()) {
    if (lists(verb.beside, key.text())) {
      key.fail(
          fmt::format("'{}' is no step of its own; it belongs in one such as '{}', without a '-' before it",
                      key.text(), verb.name));
    }
    names.push_back(verb.name);
  }
  key.fail(files::unknown_name("step", key.text(), names));
}

[[noreturn]] void refuse_beside(const Verb& verb, const YamlNode& key) {
  if (find_verb(key.text()) != nullptr) {
    key.fail(fmt::format("'{}' is a step of its own, and needs a '-' before it", key.text()));
  }
  if (lists(verb.arguments, key.text())) {
    key.fail(fmt::format("'{}' belongs inside '{}: {{...}}'", key.text(), verb.name));
  }
  key.fail(fmt::format("unknown key {} beside '{}'{}", files::in_quotes(key.text()), verb.name,
                       files::suggestion(key.text(), Form{{}, verb.beside}.keys())));
}

YamlNode verb_key(const YamlNode& step) {
  if (step.is_scalar()) return step;
  if (!step.is_map() || step.entries().empty()) step.fail_expecting("a step");
  for (const files::YamlEntry& entry : step.entries()) {
    if (find_verb(entry.key.text()) != nullptr) return entry.key;
  }
  return step.entries().front().key;
}

}  // namespace

const std::vector<Verb>& all_verbs() {
  static const std::vector<Verb> all = [] {
    std::vector<Verb> verbs;
    for (const auto& part : {post_verbs(), queue_verbs(), cpu_verbs(), control_verbs()}) {
      verbs.insert(verbs.end(), part.begin(), part.end());
    }
    return verbs;
  }();
  return all;
}

StepText::StepText(const YamlNode& step) : step_(step), key_(verb_key(step)), verb_(find_verb(key_.text())) {
  if (verb_ == nullptr) refuse_verb(key_);
  if (step.is_map()) {
    for (const auto& [key, value] : step.entries()) {
      if (key.text() == verb_->name) {
        if (!value.is_null()) operand_ = value;
      } else if (!lists(verb_->beside, key.text())) {
        refuse_beside(*verb_, key);
      }
    }
  }
  if (!operand_) {
    if (!verb_->may_stand_alone) operand();
  } else if (!verb_->arguments.empty() && (operand_->is_map() || verb_->holds.empty())) {
    Form{verb_->name, verb_->arguments}.read(*operand_);
  } else if (verb_->holds.empty()) {
    operand_->fail(fmt::format("'{}' takes no value", verb_->name));
  } else if (!operand_->is_scalar() && !verb_->holds.starts_with("map of ")) {
    operand_->fail_expecting(verb_->holds == "text" ? "a name" : "an expression");
  }
}

const YamlNode& StepText::operand() const {
  if (!operand_) key_.fail(fmt::format("'{}' needs a value after a colon", verb_->name));
  return *operand_;
}

std::optional<YamlNode> StepText::find(std::string_view key) const {
  if (lists(verb_->beside, key)) return step_.is_map() ? step_.find(key) : std::nullopt;
  if (!operand_ || verb_->arguments.empty()) return std::nullopt;
  if (operand_->is_map()) return operand_->find(key);
  return key == verb_->arguments.front().key ? operand_ : std::nullopt;
}

YamlNode StepText::get(std::string_view key) const {
  if (auto found = find(key)) return *found;
  key_.fail(fmt::format("'{}' needs the key '{}'", verb_->name, key));
}

std::string StepText::summary() const {
  const std::string_view remote = verb_->name == "write" ? " to " : verb_->name == "read" ? " from " : " at ";
  const std::pair<std::string_view, std::string_view> phrases[] = {
      {"value", " "},     {"byte", " "},      {"local", " "}, {"cq", " "},     {"key", " "},  {"at", " at "},
      {"from", " from "}, {"remote", remote}, {"qp", " on "}, {"srq", " on "}, {"to", " to "}};
  std::string text(verb_->name);
  if (operand_ && operand_->is_scalar()) {
    text += " " + operand_->text();
  } else if (operand_ && verb_->arguments.empty()) {
    for (const auto& [name, value] : operand_->entries()) {
      text += fmt::format("{} {}: {}", text.size() > verb_->name.size() ? "," : "", name.text(),
                          value.is_scalar() ? value.text() : "");
    }
  } else {
    for (const auto& [key, lead] : phrases) {
      if (const auto found = find(key); found && found->is_scalar()) text.append(lead).append(found->text());
    }
  }
  std::ranges::replace(text, '\n', ' ');
  if (text.size() <= longest_summary) return text;
  return text.substr(0, text.rfind(' ', longest_summary)) + " ...";
}

void find_effects(World& world, const YamlNode& steps, Effects& effects) {
  for (const YamlNode& node : steps.items()) {
    const StepText step(node);
    const Verb& verb = step.verb();
    if (verb.holds.starts_with("map of ")) {
      for (const files::YamlEntry& entry : step.operand().entries())
        effects.assign(entry.key, Storage::variable);
    }
    if (verb.holds == "variable") effects.assign(step.operand(), Storage::variable);
    if (verb.name == "call") effects.called.emplace_back(world.parse(step.operand()).name);
    for (const auto* fields : {&verb.arguments, &verb.beside}) {
      for (const Field& field : *fields) {
        const bool sets = field.holds == "variable";
        const bool nests = field.holds == "steps";
        const auto found = sets || nests || field.key == "gather" ? step.find(field.key) : std::nullopt;
        if (!found) continue;
        if (sets) effects.assign(*found, field.key == "as" ? verb.as : Storage::variable);
        if (nests) find_effects(world, *found, effects);
        if (sets || nests) continue;
        for (const YamlNode& entry : found->one_or_more()) {
          if (const auto index = gather_form().read(entry).optional("as"))
            effects.assign(*index, Storage::variable);
        }
      }
    }
  }
}

}  // namespace verbcheck::harness
