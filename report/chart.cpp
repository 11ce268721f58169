#include "report/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "files/html.hpp"

namespace verbcheck::report {
namespace {

using files::element;
using files::escape_markup;

constexpr std::size_t most_scenes = 2000;

// In pixels. The chart's font is monospaced, so the width of a text is known.
constexpr std::size_t character_width = 8;
constexpr std::size_t row_height = 30;
constexpr std::size_t margin = 24;
constexpr std::size_t heading_height = 40;

constexpr std::string_view style_sheet = R"(
svg, ol { font: 13px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; }
svg { display: block; }
.heading { position: sticky; top: 0; background: var(--paper); font-weight: bold; }
.heading rect { fill: var(--wash); stroke: var(--rule); }
text { fill: var(--ink); white-space: pre; paint-order: stroke; stroke: var(--paper); stroke-width: 5px;
  stroke-linejoin: round; }
.heading text { stroke: none; }
.lane { stroke: var(--rule); stroke-width: 2; }
.cause { stroke: var(--faint); fill: none; marker-end: url(#tip); }
marker, .line, .gap { fill: var(--faint); }
.thread { fill: var(--thread); } .nic { fill: var(--nic); } .note { fill: var(--note); }
.fails { fill: var(--bad); color: var(--bad); font-weight: bold; }
a:hover text { text-decoration: underline; }
ol { background: var(--wash); padding: 1em 1em 1em 4em; overflow-x: auto; }
li { white-space: pre; min-height: 1.5em; }
li::marker { color: var(--faint); }
li:target { outline: 2px solid var(--thread); }
)";

using Texts = std::vector<files::TextFile>;

std::string anchor_of(const Texts& texts, const files::Place& place) {
  const auto text = std::ranges::find(texts, place.file, &files::TextFile::name);
  return fmt::format("f{}-{}", text - texts.begin(), place.line);
}

class Chart {
 public:
  Chart(const model::Story& story, const StorySources& sources, const Texts& texts)
      : sources_(sources), texts_(texts), story_(story), shown_(scenes_to_show(story, most_scenes)) {
    std::map<std::size_t, std::size_t> characters;
    for (const Shown& shown : shown_) {
      const model::Scene& scene = story.scenes[shown.scene];
      const std::string label = line_label(sources, story, scene) + " " + scene.text + "  " + scene.note;
      characters[scene.actor] = std::max({characters[scene.actor], files::text_width(label),
                                          files::text_width(story.actors[scene.actor].name)});
      height_ += shown.skipped > 0 ? row_height : 0;
      y_[shown.scene] = height_;
      height_ += row_height;
    }
    for (const auto& [actor, count] : characters) {
      x_[actor] = width_;
      width_ += count * character_width + 2 * margin;
    }
  }

  std::string html() const {
    std::string heading;
    std::string body = R"(<marker id="tip" viewBox="0 0 8 8" refX="14" refY="4" markerWidth="8" )"
                       R"(markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>)";
    for (const auto& [actor, x] : x_) {
      const std::string& name = story_.actors[actor].name;
      heading += fmt::format(R"(<rect x="{}" y="6" width="{}" height="28" rx="5"/>)", x - 12,
                             files::text_width(name) * character_width + 24);
      heading += fmt::format("<text x=\"{}\" y=\"25\" class=\"{}\">{}</text>\n", x, role(actor),
                             escape_markup(name));
      body += fmt::format("<path class=\"lane\" d=\"M{} 0V{}\"/>\n", x, height_);
    }
    for (const Shown& shown : shown_) body += arrow(shown.scene);
    for (const Shown& shown : shown_) body += mark(shown);
    return fmt::format(
        "<div><svg class=\"heading\" width=\"{0}\" height=\"{1}\">\n{2}</svg>\n"
        "<svg width=\"{0}\" height=\"{3}\">\n{4}</svg></div>\n",
        width_, heading_height, heading, height_, body);
  }

 private:
  const char* role(std::size_t actor) const { return story_.actors[actor].is_thread ? "thread" : "nic"; }

  // An arrow leaves downwards and arrives from above, so that it crosses no text.
  std::string arrow(std::size_t index) const {
    const model::Scene& scene = story_.scenes[index];
    if (!scene.cause || !y_.contains(*scene.cause)) return "";
    const std::size_t from = x_.at(story_.scenes[*scene.cause].actor);
    const std::size_t to = x_.at(scene.actor);
    if (from == to) return "";
    return fmt::format("<path class=\"cause\" d=\"M{0} {1}C{0} {2} {3} {4} {3} {5}\"/>\n", from,
                       y_.at(*scene.cause), y_.at(*scene.cause) + row_height, to, y_.at(index) - row_height,
                       y_.at(index));
  }

  std::string mark(const Shown& shown) const {
    const model::Scene& scene = story_.scenes[shown.scene];
    const std::size_t x = x_.at(scene.actor);
    const std::size_t y = y_.at(shown.scene);
    const bool fails = story_.violation && shown.scene + 1 == story_.scenes.size();
    const std::string label = line_label(sources_, story_, scene);
    std::string svg = fmt::format(
        R"(<circle cx="{}" cy="{}" r="5" class="{}"/><text x="{}" y="{}"><tspan class="line">{}</tspan>{}  )"
        R"(<tspan class="{}">{}</tspan></text>)",
        x, y, fails ? "fails" : role(scene.actor), x + 12, y + 4,
        label.empty() ? "" : escape_markup(label) + " ", escape_markup(scene.text), fails ? "fails" : "note",
        escape_markup(scene.note));
    if (scene.site != Site::none) {
      svg = fmt::format("<a href=\"#{}\">{}</a>", anchor_of(texts_, sources_.place(scene.site)), svg);
    }
    if (shown.skipped > 0) {
      svg += fmt::format(R"(<text x="{}" y="{}" class="gap">{}</text>)", margin + 12, y - row_height + 4,
                         shown.gap_text());
    }
    return svg + "\n";
  }

  const StorySources& sources_;
  const Texts& texts_;
  const model::Story& story_;
  std::vector<Shown> shown_;
  std::map<std::size_t, std::size_t> x_;  // By actor.
  std::map<std::size_t, std::size_t> y_;  // By scene.
  std::size_t width_ = margin;
  std::size_t height_ = margin;
};

std::string listing(const Texts& texts, const files::TextFile& source, const files::Place& blamed) {
  std::string html = fmt::format("<h2>{}</h2>\n<ol>\n", escape_markup(source.name));
  std::string_view rest = source.text;
  for (files::Place place{source.name, 1}; !rest.empty(); ++place.line) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const bool fails = place.file == blamed.file && place.line == blamed.line;
    html += fmt::format("<li id=\"{}\"{}>{}</li>\n", anchor_of(texts, place), fails ? " class=\"fails\"" : "",
                        escape_markup(line));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  return html + "</ol>\n";
}

}  // namespace

std::string chart_page(const Subject& subject, const model::Story& story,
                       const std::vector<Remedy>& remedies) {
  const std::string title = story.violation ? headline(subject, *story.violation, {})
                                            : subject.file() + ": an execution " + venue(subject, {});
  std::vector<std::string> sentences = story.details;
  if (story.outcome && !story.outcome->empty())
    sentences.push_back("Outcome: " + subject.outcome_text(*story.outcome));
  for (const Remedy& remedy : remedies) sentences.push_back(remedy_sentence(subject, remedy));
  return chart_page(title, sentences, story, sources_of(subject), subject.scenario.sources);
}

std::string chart_page(const std::string& title, const std::vector<std::string>& sentences,
                       const model::Story& story, const StorySources& sources, const Texts& texts) {
  std::string html;
  for (const std::string& sentence : sentences) html += element("p", sentence);
  html += Chart(story, sources, texts).html();
  const files::Place blamed = sources.place(story.violation ? story.violation->site : Site::none);
  for (const files::TextFile& source : texts) html += listing(texts, source, blamed);
  return files::html_page(title, style_sheet, html);
}

}  // namespace verbcheck::report
