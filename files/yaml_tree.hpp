// Builds the tree of a YAML file from its nodes, in the order of the text. yaml-cpp's own tree keeps
// duplicate keys, takes `<<` for a plain key, lets aliases form cycles and ignores later documents.
#pragma once

#include <deque>
#include <unordered_map>

#include "files/yaml_data.hpp"

namespace verbcheck::files {

class YamlTree {
 public:
  explicit YamlTree(std::shared_ptr<const YamlSource> source);

  void begin_document(std::size_t offset);
  void anchor_next(const std::string& name);
  void add_null(std::size_t offset);
  void add_scalar(std::size_t offset, std::string text, bool is_plain);
  void add_alias(std::size_t offset);
  void open(std::size_t offset, YamlKind kind, bool in_brackets);
  void close();

  // The innermost bracket that is not yet closed.
  std::optional<std::size_t> open_bracket() const;

  // Throws if there is none.
  YamlNode root() const;

 private:
  struct Subtree {
    std::shared_ptr<YamlData> data;
    std::size_t weight = 1;  // Its nodes, with aliases expanded.
    std::size_t height = 0;
  };

  struct Collection {
    Subtree tree;
    Subtree* anchor = nullptr;
    bool in_brackets = false;
    std::shared_ptr<YamlData> key;  // A key whose value has not been read yet.
    std::optional<YamlEntry> merge;
    std::unordered_map<std::string_view, YamlNode> keys;  // Filled only for a long map.
  };

  bool in_brackets() const { return !open_.empty() && open_.back().in_brackets; }
  void count(std::size_t weight, std::size_t offset);
  Subtree start(YamlKind kind, std::size_t offset, std::size_t weight);
  void add(Subtree child, Subtree* anchor);
  void add_root(std::shared_ptr<YamlData> root);
  void add_key(Collection& map, std::shared_ptr<YamlData> key) const;
  void add_value(Collection& map, YamlNode value) const;

  std::shared_ptr<const YamlSource> source_;
  std::vector<Collection> open_;
  std::deque<Subtree> anchored_;  // Without data until the node is whole.
  std::unordered_map<std::string, Subtree*> anchors_;
  Subtree* next_anchor_ = nullptr;
  std::shared_ptr<YamlData> root_;
  std::size_t total_weight_ = 0;
  std::size_t merged_entries_ = 0;
  std::size_t next_tab_;  // Earlier lines have no tab, so their indentation needs no check.
};

}  // namespace verbcheck::files
