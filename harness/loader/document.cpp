#include "harness/loader/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/paths.hpp"
#include "files/quantity.hpp"
#include "harness/limits.hpp"
#include "transport/device_traits.hpp"

namespace verbcheck::harness {

using files::YamlNode;

const Form& scenario_form() {
  static constexpr std::string_view allowable[] = {"buffer-in-use", "completion-error"};
  static const Form form{
      "a scenario",
      {{"version", "expression", "The version of the format: 1"},
       {"description", "text", "What the scenario shows"},
       {"include", "list of text", "Files to take declarations from"},
       {"profile", "text", "The default profile: a name or a file"},
       {"assume", "list of text", "Guarantees added to the profile's", spellings(Guarantee{})},
       {"params", "map of expression", "Constants, which --set can replace"},
       {"nodes", "map of a node", "The machines"},
       {"connections", "map of a connection", "Queue pairs between them"},
       {"signals", "map of a group of signals", "Groups of signals"},
       {"procedures", "map of a procedure", "Steps that threads can call"},
       {"threads", "map of a thread", "What runs"},
       {"faults", "the faults", "What may go wrong"},
       {"network", "a network", "The topology that run times"},
       {"final", "list of expression or a final condition", "What must hold at the end of every execution"},
       {"observe", "map of expression", "The outcome of an execution"},
       {"allow", "list of text", "Violation kinds that are meant", allowable},
       {"expect", "list of an expectation", "Entries for verbcheck test"}}};
  return form;
}

Document::Document(files::TextFile root, FileReader read) : read_(std::move(read)) { add(std::move(root)); }

void Document::add(files::TextFile file) {
  const YamlNode root = files::parse_yaml(file);
  files::require_version(root, "version", 1);
  const files::YamlFields fields = scenario_form().read(root);
  open_files_.push_back(file.name);
  text_size_ += file.text.size();
  sources_.push_back(std::move(file));
  if (const auto paths = fields.optional("include")) {
    for (const YamlNode& path : paths->one_or_more()) include(path);
  }
  open_files_.pop_back();
  merge(root, !open_files_.empty());
}

void Document::include(const YamlNode& path) {
  const std::string name = files::path_beside(open_files_.back(), path.text());
  if (path.text() == "-") path.fail("standard input cannot be included");
  if (auto open = std::ranges::find(open_files_, name); open != open_files_.end()) {
    std::string cycle;
    for (; open != open_files_.end(); ++open) cycle += *open + " includes ";
    path.fail("the includes form a cycle: " + cycle + name);
  }
  if (std::ranges::find(sources_, name, &files::TextFile::name) != sources_.end()) return;
  if (sources_.size() > limits::included_files) {
    path.fail(fmt::format("a scenario may include at most {} files", limits::included_files));
  }
  files::TextFile file;
  try {
    file = read_(name);
  } catch (const files::InputError& error) {
    path.fail(std::string("cannot include ") + error.what());
  }
  if (text_size_ + file.text.size() > limits::total_text) {
    path.fail("a scenario and its includes may have at most " + files::format_size(limits::total_text));
  }
  add(std::move(file));
}

void Document::merge(const YamlNode& root, bool is_included) {
  for (const Field& field : scenario_form().fields) {
    const auto value = root.find(field.key);
    if (!value || (is_included && (field.key == "description" || field.key == "expect"))) continue;
    if (field.key == "final") {
      for (const YamlNode& condition : value->one_or_more()) finals_.push_back(condition);
    } else if (field.holds.starts_with("map of ")) {
      Section& section = sections_[std::string(field.key)];
      for (const files::YamlEntry& entry : value->entries()) {
        const auto [known, is_new] = section.index.try_emplace(entry.key.text(), section.entries.size());
        if (is_new) section.entries.push_back(entry);
        section.entries[known->second] = entry;
      }
    } else {
      values_.insert_or_assign(std::string(field.key), *value);
    }
  }
}

std::span<const files::YamlEntry> Document::section(std::string_view key) const {
  const auto found = sections_.find(key);
  return found == sections_.end() ? std::span<const files::YamlEntry>{} : found->second.entries;
}

std::optional<YamlNode> Document::find(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end() || found->second.is_null()) return std::nullopt;
  return found->second;
}

}  // namespace verbcheck::harness
