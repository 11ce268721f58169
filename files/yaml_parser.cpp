// Hands a file to yaml-cpp, and its events to the tree.
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <istream>

#include "verbcheck/files/utf8.hpp"
#include "verbcheck/files/yaml_runs.hpp"
#include "verbcheck/files/yaml_syntax.hpp"
#include "verbcheck/files/yaml_tree.hpp"

namespace verbcheck::files {
namespace {

// A text without its plain runs.
class Outline {
 public:
  Outline(std::string_view whole, std::span<const PlainRun> runs) : whole_size_(whole.size()) {
    std::size_t kept_from = 0;
    for (const PlainRun& run : runs) {
      text_ += whole.substr(kept_from, run.from - kept_from);
      kept_from = run.to;
      parts_.push_back({text_.size(), kept_from});
    }
    text_ += whole.substr(kept_from);
  }

  const std::string& text() const { return text_; }

  std::size_t offset_in_whole(std::size_t offset) const {
    const Part& part = *std::prev(std::ranges::upper_bound(parts_, offset, {}, &Part::in_outline));
    return std::min(offset - part.in_outline + part.in_whole, whole_size_);
  }

 private:
  struct Part {
    std::size_t in_outline = 0;
    std::size_t in_whole = 0;
  };

  std::size_t whole_size_;
  std::string text_;
  std::vector<Part> parts_{Part{}};
};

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
  Feeder(const YamlSource& source, const Outline& outline) : source_(source), outline_(outline) {}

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
    const std::string_view chunk = std::string_view(outline_.text()).substr(fed_, chunk_size);
    if (chunk.empty()) return traits_type::eof();
    for (const char c : chunk) {
      if (c == ' ' || (c >= 'a' && c <= 'z')) continue;
      marks_ahead_ += std::string_view("[]{},:?-&*!\"'").find(c) != std::string_view::npos ? 1 : 0;
      open_ahead_ += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
    }
    if (open_ahead_ > most_open_ahead) refuse_depth(source_, outline_.offset_in_whole(fed_));
    if (marks_ahead_ > yaml_node_limit) refuse_count(source_, outline_.offset_in_whole(fed_));
    fed_ += chunk.size();
    char* begin = const_cast<char*>(chunk.data());
    setg(begin, begin, begin + chunk.size());
    return traits_type::to_int_type(*begin);
  }

  const YamlSource& source_;
  const Outline& outline_;
  std::size_t fed_ = 0;
  std::size_t marks_ahead_ = 0;
  std::ptrdiff_t open_ahead_ = 0;
};

// What seemed a run lies in a comment or in a text of several lines.
struct FalseRun {};

class Reading : public YAML::EventHandler {
 public:
  Reading(const std::shared_ptr<const YamlSource>& source, std::span<const PlainRun> runs)
      : source_(*source),
        runs_(runs),
        repair_(source_.text()),
        outline_(repair_.text(), runs),
        feeder_(source_, outline_),
        tree_(source) {}

  // Gives nothing where a run was not borne out, since its absence may have changed the outcome.
  std::optional<YamlNode> read() {
    try {
      parse();
      if (runs_taken_ == runs_.size()) return tree_.root();
    } catch (const InputError&) {
      if (runs_taken_ == runs_.size()) throw;
    } catch (const FalseRun&) {
      met_false_run_ = true;
    }
    return std::nullopt;
  }

  std::size_t runs_taken() const { return runs_taken_; }
  bool met_false_run() const { return met_false_run_; }

 private:
  void parse() {
    std::istream input(&feeder_);
    try {
      YAML::Parser parser(input);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::DeepRecursion& error) {
      refuse_depth(source_, offset_of(error.mark));
    } catch (const YAML::Exception& error) {
      const std::size_t offset = offset_of(error.mark);
      // If the tree knows the anchor, one of the runs held it.
      if (error.msg.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR) && tree_.knows_alias(offset)) runs_taken_ = 0;
      explain_syntax_error(source_, offset, error.msg, tree_.open_bracket());
    }
  }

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

  void OnNull(const YAML::Mark& mark, YAML::anchor_t) override {
    const std::size_t offset = arrive_at(mark);
    // Whether yaml-cpp lets a key pass without its colon depends on all the text after it.
    if (offset == last_scalar_ && !tree_.open_bracket() && !runs_.empty()) {
      runs_taken_ = 0;
      throw FalseRun{};
    }
    tree_.add_null(offset);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t) override { tree_.add_alias(arrive_at(mark)); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t,
                const std::string& text) override {
    last_scalar_ = arrive_at(mark);
    const std::size_t offset = skip_properties(source_, *last_scalar_);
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
    const std::size_t dropped = outline_.text().starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    return outline_.offset_in_whole(std::min(static_cast<std::size_t>(mark.pos), outline_.text().size()) +
                                    dropped);
  }

  // The offset of a node. If a run was cut out before it, the tree gets that first.
  std::size_t arrive_at(const YAML::Mark& mark) {
    feeder_.note_event();
    const std::size_t offset = offset_of(mark);
    if (runs_taken_ == runs_.size() || offset < runs_[runs_taken_].to) return offset;
    const PlainRun& run = runs_[runs_taken_];
    if (offset != run.next_node || !tree_.awaits_entry(run.kind, run.in_brackets)) throw FalseRun{};
    ++runs_taken_;
    for (const PlainEvent& event : run.events) take(event);
    return offset;
  }

  void take(const PlainEvent& event) {
    const std::string& text = source_.text();
    switch (event.kind) {
      case PlainEvent::Kind::word:
        return tree_.add_scalar(event.offset, text.substr(event.offset, event.size), true);
      case PlainEvent::Kind::quoted:
        return tree_.add_scalar(event.offset, text.substr(event.offset + 1, event.size - 2), false);
      case PlainEvent::Kind::anchor: return tree_.anchor_next(text.substr(event.offset + 1, event.size - 1));
      case PlainEvent::Kind::alias: return tree_.add_alias(event.offset);
      case PlainEvent::Kind::list: return tree_.open(event.offset, YamlKind::list, event.in_brackets);
      case PlainEvent::Kind::map: return tree_.open(event.offset, YamlKind::map, event.in_brackets);
      case PlainEvent::Kind::end: return tree_.close();
    }
  }

  const YamlSource& source_;
  std::span<const PlainRun> runs_;
  AnchoredBlockRepair repair_;
  Outline outline_;
  Feeder feeder_;
  YamlTree tree_;
  std::size_t runs_taken_ = 0;
  bool met_false_run_ = false;
  std::optional<std::size_t> document_start_;
  std::optional<std::size_t> last_scalar_;
};

}  // namespace

YamlNode parse_yaml(const TextFile& file, std::vector<PlainRun> runs) {
  constexpr int most_single_retries = 2;
  const auto source = std::make_shared<const YamlSource>(file);
  refuse_control_characters(*source);
  for (int retries = 0;; ++retries) {
    Reading reading(source, runs);
    if (std::optional<YamlNode> root = reading.read()) return *std::move(root);
    const auto doubted = runs.begin() + static_cast<std::ptrdiff_t>(reading.runs_taken());
    runs.erase(doubted, reading.met_false_run() && retries < most_single_retries ? doubted + 1 : runs.end());
  }
}

YamlNode parse_yaml(const TextFile& file) {
  return parse_yaml(file, find_plain_runs(file.text, least_run_bytes));
}

}  // namespace verbcheck::files
