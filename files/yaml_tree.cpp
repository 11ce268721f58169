#include "files/yaml_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "files/yaml_syntax.hpp"

namespace verbcheck::files {
namespace {

// A long text counts as several nodes, so that aliases cannot copy it without limit.
constexpr std::size_t text_bytes_per_node = 64;
constexpr std::size_t most_keys_to_search = 8;

YamlData::Entries& entries_of(YamlData& map) { return std::get<YamlData::Entries>(map.content); }

// Merged keys come first. The map's own value, or else the earliest merged one, wins.
void apply_merge(const YamlNode& merge, std::vector<YamlEntry>& own) {
  std::vector<YamlEntry> entries;
  std::unordered_map<std::string_view, std::size_t> index;
  for (const YamlNode& map : merge.one_or_more()) {
    if (!map.is_map()) map.fail_expecting("a map to merge with '<<'");
    for (const YamlEntry& entry : map.entries()) {
      if (index.emplace(entry.key.text(), entries.size()).second) entries.push_back(entry);
    }
  }
  for (const YamlEntry& entry : own) {
    const auto merged = index.find(entry.key.text());
    if (merged == index.end()) {
      entries.push_back(entry);
    } else {
      entries[merged->second] = entry;
    }
  }
  own = std::move(entries);
}

std::string alias_at(const YamlSource& source, std::size_t offset) {
  const std::string& text = source.text();
  const std::size_t name = std::min(offset + 1, text.size());
  return text.substr(name, text.find_first_of(" \t\n,[]{}", name) - name);
}

// The start of the first line from `offset` on that holds a tab.
std::size_t line_with_tab(const YamlSource& source, std::size_t offset) {
  const std::size_t tab = source.text().find('\t', offset);
  return tab == std::string::npos ? tab : source.line_start(tab);
}

}  // namespace

YamlTree::YamlTree(std::shared_ptr<const YamlSource> source)
    : source_(std::move(source)), next_tab_(line_with_tab(*source_, 0)) {}

void YamlTree::begin_document(std::size_t offset) {
  anchors_.clear();
  count(1, offset);
}

void YamlTree::anchor_next(const std::string& name) {
  next_anchor_ = anchors_[name] = &anchored_.emplace_back();
}

// An absent value has the mark of whatever comes next, so it takes its key's place.
void YamlTree::add_null(std::size_t offset) {
  if (!open_.empty() && open_.back().key) offset = open_.back().key->offset;
  add(start(YamlKind::null, offset, 1), std::exchange(next_anchor_, nullptr));
}

void YamlTree::add_scalar(std::size_t offset, std::string text, bool is_plain) {
  if (is_plain && in_brackets()) refuse_split_call(*source_, offset, text);
  Subtree scalar = start(YamlKind::scalar, offset, 1 + text.size() / text_bytes_per_node);
  scalar.data->content = std::move(text);
  add(std::move(scalar), std::exchange(next_anchor_, nullptr));
}

void YamlTree::add_alias(std::size_t offset) {
  const auto anchor = anchors_.find(alias_at(*source_, offset));
  if (anchor == anchors_.end()) refuse_unknown_alias(*source_, offset);
  const Subtree& target = *anchor->second;
  if (!target.data) source_->fail(offset, "this alias is inside its own anchor: a cycle");
  if (open_.size() + target.height > yaml_depth_limit) refuse_depth(*source_, offset);
  count(target.weight, offset);
  add(target, nullptr);
}

void YamlTree::open(std::size_t offset, YamlKind kind, bool in_brackets) {
  if (open_.size() >= yaml_depth_limit) refuse_depth(*source_, offset);
  open_.push_back({start(kind, offset, 1), std::exchange(next_anchor_, nullptr), in_brackets});
}

void YamlTree::close() {
  Collection& closed = open_.back();
  if (closed.merge) {
    YamlData::Entries& entries = entries_of(*closed.tree.data);
    apply_merge(closed.merge->value, entries);
    // Merges inside merges copy the same entries again.
    merged_entries_ += entries.size();
    if (merged_entries_ > yaml_node_limit) refuse_count(*source_, closed.tree.data->offset);
  }
  Subtree tree = std::move(closed.tree);
  Subtree* const anchor = closed.anchor;
  open_.pop_back();
  ++tree.height;
  add(std::move(tree), anchor);
}

std::optional<std::size_t> YamlTree::open_bracket() const {
  return in_brackets() ? std::optional<std::size_t>(open_.back().tree.data->offset) : std::nullopt;
}

YamlNode YamlTree::root() const {
  if (!root_) source_->fail(0, "the file is empty");
  return YamlNode(root_);
}

void YamlTree::count(std::size_t weight, std::size_t offset) {
  total_weight_ += weight;
  if (total_weight_ > yaml_node_limit) refuse_count(*source_, offset);
}

YamlTree::Subtree YamlTree::start(YamlKind kind, std::size_t offset, std::size_t weight) {
  count(weight, offset);
  if (!in_brackets() && offset >= next_tab_) {
    refuse_tab(*source_, offset);
    next_tab_ = line_with_tab(*source_, source_->text().find('\n', offset));
  }
  auto data = std::make_shared<YamlData>();
  data->source = source_;
  data->offset = static_cast<std::uint32_t>(offset);
  if (kind == YamlKind::list) data->content = YamlData::Items();
  if (kind == YamlKind::map) data->content = YamlData::Entries();
  return {std::move(data), weight};
}

void YamlTree::add(Subtree child, Subtree* anchor) {
  if (anchor != nullptr) *anchor = child;
  if (open_.empty()) return add_root(std::move(child.data));
  Collection& parent = open_.back();
  parent.tree.weight += child.weight;
  parent.tree.height = std::max(parent.tree.height, child.height);
  if (parent.tree.data->kind() == YamlKind::list) {
    std::get<YamlData::Items>(parent.tree.data->content).emplace_back(std::move(child.data));
  } else if (!parent.key) {
    add_key(parent, std::move(child.data));
  } else {
    add_value(parent, YamlNode(std::move(child.data)));
  }
}

void YamlTree::add_root(std::shared_ptr<YamlData> root) {
  if (root->kind() == YamlKind::null) return;
  if (root_) {
    source_->fail(root->offset,
                  "a second document begins here, but a file holds one; check the indentation "
                  "and any '---' above");
  }
  root_ = std::move(root);
}

void YamlTree::add_key(Collection& map, std::shared_ptr<YamlData> key) const {
  if (key->kind() != YamlKind::scalar) YamlNode(key).fail_expecting("a name as the key");
  const auto refuse_if_same = [&](const YamlNode& earlier) {
    if (earlier.text() != key->text()) return;
    source_->fail(key->offset, fmt::format("duplicate key {}; it is already on line {}",
                                           in_quotes(key->text()), earlier.place().line));
  };
  const std::vector<YamlEntry>& entries = entries_of(*map.tree.data);
  if (map.merge) refuse_if_same(map.merge->key);
  for (std::size_t i = 0; i < std::min(entries.size(), most_keys_to_search); ++i)
    refuse_if_same(entries[i].key);
  if (entries.size() >= most_keys_to_search) {
    const auto [earlier, is_new] = map.keys.try_emplace(key->text(), key);
    if (!is_new) refuse_if_same(earlier->second);
  }
  map.key = std::move(key);
}

void YamlTree::add_value(Collection& map, YamlNode value) const {
  const bool merges = source_->text()[map.key->offset] == '<' && map.key->text() == "<<";
  YamlEntry entry{YamlNode(std::exchange(map.key, nullptr)), std::move(value)};
  if (merges) {
    map.merge = std::move(entry);
  } else {
    entries_of(*map.tree.data).push_back(std::move(entry));
  }
}

}  // namespace verbcheck::files
