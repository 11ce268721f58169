#include "harness/compiler/world.hpp"

#include <fmt/core.h>

#include "files/quantity.hpp"
#include "harness/limits.hpp"

namespace verbcheck::harness {

std::span<const FieldInfo> fields_of(Storage storage) {
  static constexpr FieldInfo variable[] = {{"", Type::unknown}};
  // In the order of CompletionField and AsyncField.
  static constexpr FieldInfo completion[] = {
      {"found", Type::number},   {"ok", Type::number},   {"status", Type::status},
      {"id", Type::unknown},     {"qp", Type::qp},       {"is_recv", Type::number},
      {"has_imm", Type::number}, {"imm", Type::unknown}, {"size", Type::number},
      {"opcode", Type::opcode},  {"source", Type::qp},   {"invalidated", Type::unknown}};
  static constexpr FieldInfo async_event[] = {{"found", Type::number},
                                              {"kind", Type::event_kind},
                                              {"qp", Type::qp},
                                              {"srq", Type::srq},
                                              {"nic", Type::number}};
  if (storage == Storage::variable) return variable;
  if (storage == Storage::completion) return completion;
  return async_event;
}

std::string_view kind_of(const Family& family) {
  switch (family.type) {
    case Type::address: return "buffer";
    case Type::qp: return "connection";
    case Type::cq: return "CQ";
    case Type::srq: return "SRQ";
    case Type::node: return "node";
    case Type::thread: return "thread";
    default: return "signal";
  }
}

void Effects::assign(const files::YamlNode& name, Storage storage) {
  const auto [entry, is_new] = assigned.try_emplace(name.text(), Assignment{storage, name});
  if (entry->second.storage == storage) return;
  name.fail(fmt::format("{} is set to another kind of thing on line {}; rename one of them",
                        files::in_quotes(name.text()), entry->second.name.place().line));
}

Site World::site_of(const files::YamlNode& key, std::string_view text) {
  const auto [entry, is_new] = sites_.try_emplace(&key.text(), id_at<Site>(image.sites.size()));
  if (is_new) {
    files::Place at = key.place();
    image.sites.push_back({std::move(at.file), at.line, at.column, std::string(text)});
  }
  return entry->second;
}

std::optional<Site> World::known_site(const files::YamlNode& key) const {
  const auto found = sites_.find(&key.text());
  return found == sites_.end() ? std::nullopt : std::optional(found->second);
}

FamilyId World::add_family(std::string name, Type type, std::size_t dimensions) {
  directory().families.push_back({std::move(name), type, dimensions});
  return id_at<FamilyId>(directory().families.size() - 1);
}

void World::require_free(const files::YamlNode& name, std::string_view what) const {
  const std::string& text = name.text();
  if (!is_identifier(text)) {
    name.fail(fmt::format("{} cannot name a {}: use letters, digits and '_', and no word of the language",
                          files::in_quotes(text), what));
  }
  const FamilyId* object = find_in(objects, text);
  if (object == nullptr && !params.contains(text)) return;
  name.fail(fmt::format("the {} '{}' shares its name with a {}; rename one of them", what, text,
                        object == nullptr ? "parameter" : kind_of(image.directory.family(*object))));
}

void World::use(Feature feature, Site site) {
  std::vector<FeatureUse>& uses = layout().features;
  if (std::ranges::find(uses, feature, &FeatureUse::feature) == uses.end()) uses.push_back({feature, site});
}

void World::count(std::size_t& total, std::size_t more, std::size_t limit, std::string_view what) const {
  if (more <= limit - total) {
    total += more;
    return;
  }
  throw files::InputError(
      place ? place->place() : files::Place{},
      fmt::format("the scenario is too large: the limit is {} {}", files::format_count(limit), what));
}

void World::count_terms(std::size_t more) {
  count(terms_, more, limits::terms, "terms, over all declared members and all calls");
}

void World::count_lanes(std::size_t more) {
  count(lanes_, more, limits::lanes, "values that differ between the threads of a group");
}

void World::count_instruction() {
  count(instructions_, 1, limits::instructions, "instructions, with every call written out");
}

void World::count_text(std::size_t more) {
  count(text_, more, limits::copied_text, "bytes of names and assertions, over all members and all calls");
}

void World::count_objects(std::size_t more) {
  count(objects_, more, limits::objects, "nodes, threads, connections, buffers, queues and signals");
}

}  // namespace verbcheck::harness
