// Builds the tree of a YAML file from yaml-cpp's events. Its own tree keeps duplicate keys, takes `<<` for a
// plain key, lets aliases form cycles and ignores later documents.
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "files/quantity.hpp"
#include "files/utf8.hpp"
#include "files/yaml_syntax.hpp"

namespace verbcheck::files {
namespace {

[[noreturn]] void refuse_depth(const YamlSource& source, std::size_t offset) {
  source.fail(offset, fmt::format("nested more than {} levels deep", yaml_depth_limit));
}

[[noreturn]] void refuse_count(const YamlSource& source, std::size_t offset) {
  source.fail(offset,
              fmt::format("more than {} values, with every alias expanded", format_count(yaml_node_limit)));
}

// In "- &name >", yaml-cpp takes the anchor for the start of a key, and then wants the text below indented
// beyond it. After a tab it expects no key, so it is handed a tab there. Where such a line turns out to be
// inside a text, the space is put back.
class AnchoredBlockRepair {
 public:
  explicit AnchoredBlockRepair(const std::string& text) : text_(text) {
    if (text.find(repaired) != std::string::npos) return;
    for (std::size_t at = text.find(written); at != std::string::npos; at = text.find(written, at + 1)) {
      const std::size_t next = text.find_first_not_of(' ', text.find_first_of(" \n", at + written.size()));
      if (next == std::string::npos || (text[next] != '>' && text[next] != '|')) continue;
      text_[at + 1] = '\t';
      is_needed_ = true;
    }
  }

  const std::string& text() const { return text_; }

  std::string undone(const std::string& scalar) const {
    return is_needed_ ? boost::algorithm::replace_all_copy(scalar, repaired, written) : scalar;
  }

 private:
  static constexpr std::string_view written = "- &";
  static constexpr std::string_view repaired = "-\t&";

  std::string text_;
  bool is_needed_ = false;
};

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

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const TextFile& file)
      : source_(std::make_shared<const YamlSource>(file)), repair_(source_->text()) {}

  YamlNode build() {
    refuse_control_characters(*source_);
    std::istringstream input(repair_.text());
    try {
      YAML::Parser parser(input);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::DeepRecursion& error) {
      refuse_depth(*source_, offset_of(error.mark));
    } catch (const YAML::Exception& error) {
      const auto bracket = in_brackets() ? std::optional(open_.back().tree.data->offset) : std::nullopt;
      explain_syntax_error(*source_, offset_of(error.mark), error.msg, bracket);
    }
    if (!root_) source_->fail(0, "the file is empty");
    return YamlNode(root_);
  }

 private:
  // A long text counts as several nodes, so that aliases cannot copy it without limit.
  static constexpr std::size_t text_bytes_per_node = 64;

  struct Subtree {
    std::shared_ptr<YamlData> data;
    std::size_t weight = 1;  // Its nodes, with aliases expanded.
    std::size_t height = 0;
  };

  struct Collection {
    Subtree tree;
    YAML::anchor_t anchor = YAML::NullAnchor;
    bool in_brackets = false;
    std::shared_ptr<YamlData> key;  // A key whose value has not been read yet.
    std::optional<YamlNode> merge;
    std::unordered_map<std::string_view, YamlNode> keys;
  };

  // At a stray comma yaml-cpp starts empty documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    const std::size_t offset = offset_of(mark);
    if (document_start_ == offset) source_->fail(offset, "not valid YAML: this character cannot stand here");
    document_start_ = offset;
    count(1, offset);
  }

  void OnDocumentEnd() override { anchors_.clear(); }

  // An absent value has the mark of whatever comes next, so it takes its key's place.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::size_t offset = offset_of(mark);
    add(node_at(!open_.empty() && open_.back().key ? open_.back().key->offset : offset, {}), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::size_t offset = offset_of(mark);
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) source_->fail(offset, "this alias is inside its own anchor: a cycle");
    if (open_.size() + target->second.height > yaml_depth_limit) refuse_depth(*source_, offset);
    count(target->second.weight, offset);
    add(target->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const std::size_t offset = skip_properties(*source_, offset_of(mark));
    refuse_open_quote(*source_, offset);
    if (const bool is_plain = tag == "?"; is_plain && in_brackets())
      refuse_split_call(*source_, offset, text);
    add(node_at(offset, repair_.undone(text), 1 + text.size() / text_bytes_per_node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(YamlData::Items(), mark, anchor, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(YamlData::Entries(), mark, anchor, style);
  }

  void OnSequenceEnd() override { close(); }

  void OnMapEnd() override {
    if (const Collection& map = open_.back(); map.merge) {
      auto& entries = std::get<YamlData::Entries>(map.tree.data->content);
      apply_merge(*map.merge, entries);
      // Merges inside merges copy the same entries again.
      merged_entries_ += entries.size();
      if (merged_entries_ > yaml_node_limit) refuse_count(*source_, map.tree.data->offset);
    }
    close();
  }

  void open(YamlData::Content empty, const YAML::Mark& mark, YAML::anchor_t anchor,
            YAML::EmitterStyle::value style) {
    const std::size_t offset = skip_properties(*source_, offset_of(mark));
    if (open_.size() >= yaml_depth_limit) refuse_depth(*source_, offset);
    open_.push_back({node_at(offset, std::move(empty)), anchor, style == YAML::EmitterStyle::Flow});
  }

  void close() {
    Collection closed = std::move(open_.back());
    open_.pop_back();
    ++closed.tree.height;
    add(std::move(closed.tree), closed.anchor);
  }

  bool in_brackets() const { return !open_.empty() && open_.back().in_brackets; }

  void count(std::size_t weight, std::size_t offset) {
    total_weight_ += weight;
    if (total_weight_ > yaml_node_limit) refuse_count(*source_, offset);
  }

  Subtree node_at(std::size_t offset, YamlData::Content content, std::size_t weight = 1) {
    count(weight, offset);
    if (!in_brackets()) refuse_tab(*source_, offset);
    return {std::make_shared<YamlData>(YamlData{source_, offset, std::move(content)}), weight};
  }

  void add(Subtree child, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = child;
    if (open_.empty()) return add_root(std::move(child.data));
    Collection& parent = open_.back();
    parent.tree.weight += child.weight;
    parent.tree.height = std::max(parent.tree.height, child.height);
    if (auto* items = std::get_if<YamlData::Items>(&parent.tree.data->content)) {
      items->emplace_back(std::move(child.data));
    } else if (!parent.key) {
      add_key(parent, std::move(child.data));
    } else {
      add_value(parent, YamlNode(std::move(child.data)));
    }
  }

  void add_root(std::shared_ptr<YamlData> root) {
    if (YamlNode(root).is_null()) return;
    if (root_) {
      source_->fail(root->offset,
                    "a second document begins here, but a file holds one; check the indentation "
                    "and any '---' above");
    }
    root_ = std::move(root);
  }

  static void add_key(Collection& map, std::shared_ptr<YamlData> data) {
    const YamlNode key(data);
    if (!key.is_scalar()) key.fail_expecting("a name as the key");
    if (const auto [earlier, is_new] = map.keys.try_emplace(key.text(), key); !is_new) {
      key.fail(fmt::format("duplicate key {}; it is already on line {}", in_quotes(key.text()),
                           earlier->second.place().line));
    }
    map.key = std::move(data);
  }

  void add_value(Collection& map, YamlNode value) const {
    const bool is_quoted = source_->text()[map.key->offset] != '<';
    YamlNode key(std::exchange(map.key, nullptr));
    if (key.text() == "<<" && !is_quoted) {
      map.merge = std::move(value);
    } else {
      std::get<YamlData::Entries>(map.tree.data->content).push_back({std::move(key), std::move(value)});
    }
  }

  std::size_t offset_of(const YAML::Mark& mark) const {
    // yaml-cpp drops a second byte-order mark, and counts from there.
    const std::size_t dropped = source_->text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    return std::min(static_cast<std::size_t>(mark.pos) + dropped, source_->text().size());
  }

  std::shared_ptr<const YamlSource> source_;
  AnchoredBlockRepair repair_;
  std::optional<std::size_t> document_start_;
  std::vector<Collection> open_;
  std::unordered_map<YAML::anchor_t, Subtree> anchors_;  // Only of nodes that are complete.
  std::shared_ptr<YamlData> root_;
  std::size_t total_weight_ = 0;
  std::size_t merged_entries_ = 0;
};

}  // namespace

YamlNode parse_yaml(const TextFile& file) { return TreeBuilder(file).build(); }

}  // namespace verbcheck::files
