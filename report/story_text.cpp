#include "report/story_text.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "files/quantity.hpp"

namespace verbcheck::report {
namespace {

constexpr std::size_t most_columns = 6;
constexpr std::size_t last_column_start = 96;  // At the latest, unless the actors' names need more.
constexpr std::size_t gap = 3;

struct Line {
  Shown shown;
  std::size_t actor = 0;
  std::string text;
};

std::string padded(std::string_view text, std::size_t width) {
  return std::string(text) + std::string(width - std::min(width, files::text_width(text)), ' ');
}

// By actor. A line has only one scene, so a text may be wider than its column.
std::map<std::size_t, std::size_t> column_widths(const model::Story& story, const std::vector<Line>& lines) {
  std::map<std::size_t, std::size_t> widths;
  for (const Line& line : lines)
    widths[line.actor] = std::max(widths[line.actor], files::text_width(line.text));
  const std::size_t share = last_column_start / std::max<std::size_t>(widths.size() - 1, 1);
  for (auto& [actor, width] : widths) {
    width = std::max(std::min(width + gap, share), files::text_width(story.actors[actor].name) + gap);
  }
  return widths;
}

// The heading, and for each actor what stands before its scenes: blanks, or with many actors its name.
std::string lay_out(const model::Story& story, const std::vector<Line>& lines,
                    std::map<std::size_t, std::string>& margins) {
  const std::map<std::size_t, std::size_t> widths = column_widths(story, lines);
  std::size_t longest_name = 0;
  std::string heading;
  for (const auto& [actor, width] : widths) {
    margins[actor] = std::string(files::text_width(heading), ' ');
    heading += padded(story.actors[actor].name, width);
    longest_name = std::max(longest_name, files::text_width(story.actors[actor].name));
  }
  if (widths.size() <= most_columns) return std::string(files::trimmed(heading));
  for (auto& [actor, label] : margins) label = padded(story.actors[actor].name, longest_name + gap);
  return "";
}

bool are_alike(const model::Scene& a, const model::Scene& b) {
  return a.actor == b.actor && a.site == b.site && a.text == b.text && b.note.empty();
}

// Marks the scenes that only repeat the few scenes before them, as in a spin.
std::vector<bool> repeats_in(const std::vector<model::Scene>& scenes) {
  constexpr std::size_t longest_pass = 8;
  std::vector<bool> repeats(scenes.size());
  for (std::size_t pass = 1; pass <= longest_pass; ++pass) {
    for (std::size_t begin = pass, end = pass; begin < scenes.size(); begin = ++end) {
      while (end + 1 < scenes.size() && are_alike(scenes[end - pass], scenes[end])) ++end;
      const std::size_t passes = (end - begin) / pass;
      if (passes >= 3) std::fill_n(repeats.begin() + static_cast<std::ptrdiff_t>(begin), passes * pass, true);
    }
  }
  return repeats;
}

}  // namespace

std::string Shown::gap_text() const {
  return "... " + files::counted(skipped, "step") + (skips_repeats ? " more of the same" : " not shown");
}

std::vector<Shown> scenes_to_show(const model::Story& story, std::size_t most) {
  const std::vector<model::Scene>& scenes = story.scenes;
  std::set<std::size_t> kept;
  const auto keep = [&](std::optional<std::size_t> scene, std::size_t room) {
    for (; scene && kept.size() < room && kept.insert(*scene).second;) scene = scenes[*scene].cause;
  };
  for (std::size_t i = scenes.size(); i-- > 0;) {
    if (i + 1 == scenes.size() || !scenes[i].note.empty()) keep(i, most / 3);
  }
  const std::vector<bool> repeats =
      scenes.size() > most ? repeats_in(scenes) : std::vector<bool>(scenes.size());
  for (std::size_t i = 0; i < std::min(scenes.size(), most / 8); ++i) {
    if (!repeats[i]) kept.insert(i);
  }
  for (std::size_t i = scenes.size(); i-- > 0 && kept.size() < most;) {
    if (!repeats[i]) kept.insert(i);
  }

  std::vector<Shown> shown;
  shown.reserve(kept.size());
  for (const std::size_t scene : kept) {
    const std::size_t first = shown.empty() ? 0 : shown.back().scene + 1;
    std::size_t repeated = first;
    while (repeated < scene && repeats[repeated]) ++repeated;
    shown.push_back({scene, scene - first, repeated == scene});
  }
  return shown;
}

StorySources sources_of(const Subject& subject) {
  return {subject.file(), [&subject](Site site) { return subject.place(site); }};
}

std::string line_label(const StorySources& sources, const model::Story& story, const model::Scene& scene) {
  if (!story.actors[scene.actor].is_thread || scene.site == Site::none) return "";
  const files::Place place = sources.place(scene.site);
  if (place.line == 0) return "";
  const std::string file = place.file.substr(place.file.rfind('/') + 1);
  return (place.file == sources.main_file ? "" : file + ":") + std::to_string(place.line);
}

std::string story_text(const StorySources& sources, const model::Story& story, std::size_t most_scenes,
                       const Palette& palette) {
  std::vector<Line> lines;
  for (const Shown& shown : scenes_to_show(story, most_scenes)) {
    const model::Scene& scene = story.scenes[shown.scene];
    const std::string label = line_label(sources, story, scene);
    lines.push_back({shown, scene.actor, label.empty() ? scene.text : label + " " + scene.text});
  }

  std::map<std::size_t, std::string> margins;
  const std::string heading = lay_out(story, lines, margins);
  std::string text = heading.empty() ? "" : "  " + palette.strong(heading) + "\n";
  for (const Line& line : lines) {
    if (line.shown.skipped > 0) text += "  " + palette.faint(line.shown.gap_text()) + "\n";
    const std::string& note = story.scenes[line.shown.scene].note;
    const bool fails = story.violation && line.shown.scene + 1 == story.scenes.size();
    text += "  " + files::printable(margins[line.actor] + line.text);
    if (!note.empty()) text += std::string(gap, ' ') + (fails ? palette.bad(note) : palette.notable(note));
    text += "\n";
  }
  return text;
}

}  // namespace verbcheck::report
