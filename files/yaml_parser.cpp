// Hands a file to yaml-cpp, and its events to the tree.
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>

#include "files/utf8.hpp"
#include "files/yaml_syntax.hpp"
#include "files/yaml_tree.hpp"

namespace verbcheck::files {
namespace {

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

  std::string undone(std::string scalar) const {
    for (std::size_t at = 0; is_needed_ && (at = scalar.find(repaired, at)) != std::string::npos;)
      scalar[++at] = ' ';
    return scalar;
  }

 private:
  static constexpr std::string_view written = "- &";
  static constexpr std::string_view repaired = "-\t&";

  std::string text_;
  bool is_needed_ = false;
};

// Inside brackets yaml-cpp may queue a whole file's tokens before its first event, at 200 bytes each. This
// hands it the text, and stops it when it has run too far ahead.
class Feeder : public std::streambuf {
 public:
  Feeder(const YamlSource& source, std::string_view text) : source_(source), text_(text) {}

  void note_event() {
    marks_ahead_ = 0;
    open_ahead_ = 0;
  }

 private:
  // Far above the limit on depth, because brackets in comments and quotes are counted too.
  static constexpr std::ptrdiff_t most_open_ahead = 4000;
  // Small enough that no limit is passed while yaml-cpp constructs its stream, which would leak.
  static constexpr std::size_t chunk_size = 1024;

  int_type underflow() override {
    const std::string_view chunk = text_.substr(fed_, chunk_size);
    if (chunk.empty()) return traits_type::eof();
    for (const char c : chunk) {
      if (c == ' ' || (c >= 'a' && c <= 'z')) continue;
      marks_ahead_ += std::string_view("[]{},:?-&*!\"'").find(c) != std::string_view::npos ? 1 : 0;
      open_ahead_ += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    }
    if (open_ahead_ > most_open_ahead) refuse_depth(source_, fed_);
    if (marks_ahead_ > yaml_node_limit) refuse_count(source_, fed_);
    fed_ += chunk.size();
    char* begin = const_cast<char*>(chunk.data());
    setg(begin, begin, begin + chunk.size());
    return traits_type::to_int_type(*begin);
  }

  const YamlSource& source_;
  std::string_view text_;
  std::size_t fed_ = 0;
  std::size_t marks_ahead_ = 0;
  std::ptrdiff_t open_ahead_ = 0;
};

class Reading : public YAML::EventHandler {
 public:
  explicit Reading(const std::shared_ptr<const YamlSource>& source)
      : source_(*source), repair_(source_.text()), feeder_(source_, repair_.text()), tree_(source) {}

  YamlNode read() {
    std::istream input(&feeder_);
    try {
      YAML::Parser parser(input);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::DeepRecursion& error) {
      refuse_depth(source_, offset_of(error.mark));
    } catch (const YAML::Exception& error) {
      explain_syntax_error(source_, offset_of(error.mark), error.msg, tree_.open_bracket());
    }
    return tree_.root();
  }

 private:
  // At a stray comma yaml-cpp starts empty documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    const std::size_t offset = arrive_at(mark);
    if (document_start_ == offset) source_.fail(offset, "not valid YAML: this character cannot stand here");
    document_start_ = offset;
    tree_.begin_document(offset);
  }

  void OnAnchor(const YAML::Mark& mark, const std::string& name) override {
    arrive_at(mark);
    tree_.anchor_next(name);
  }

  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t) override { tree_.add_null(arrive_at(mark)); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override { tree_.add_alias(arrive_at(mark)); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t,
                const std::string& text) override {
    const std::size_t offset = skip_properties(source_, arrive_at(mark));
    refuse_open_quote(source_, offset);
    tree_.add_scalar(offset, repair_.undone(text), tag == "?");
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value style) override {
    open(YamlKind::list, mark, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value style) override {
    open(YamlKind::map, mark, style);
  }

  void OnSequenceEnd() override { tree_.close(); }
  void OnMapEnd() override { tree_.close(); }

  void open(YamlKind kind, const YAML::Mark& mark, YAML::EmitterStyle::value style) {
    tree_.open(skip_properties(source_, arrive_at(mark)), kind, style == YAML::EmitterStyle::Flow);
  }

  std::size_t offset_of(const YAML::Mark& mark) const {
    // yaml-cpp drops a second byte-order mark, and counts from there.
    const std::size_t dropped = source_.text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    return std::min(static_cast<std::size_t>(mark.pos) + dropped, source_.text().size());
  }

  // The offset of a node.
  std::size_t arrive_at(const YAML::Mark& mark) {
    feeder_.note_event();
    return offset_of(mark);
  }

  const YamlSource& source_;
  AnchoredBlockRepair repair_;
  Feeder feeder_;
  YamlTree tree_;
  std::optional<std::size_t> document_start_;
};

}  // namespace

YamlNode parse_yaml(const TextFile& file) {
  const auto source = std::make_shared<const YamlSource>(file);
  refuse_control_characters(*source);
  return Reading(source).read();
}

}  // namespace verbcheck::files
