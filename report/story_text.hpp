// An execution in columns, one for each thread and each direction between two NICs.
#pragma once

#include <functional>

#include "model/check/story.hpp"
#include "report/palette.hpp"
#include "report/subject.hpp"

namespace verbcheck::report {

// Where the sites of a story are written. A place without a line is unknown.
struct StorySources {
  std::string main_file;  // Its lines are shown without its name.
  std::function<files::Place(Site)> place;
};
StorySources sources_of(const Subject& subject);

// A scene to show, after a gap of `skipped` that are not shown.
struct Shown {
  std::size_t scene = 0;
  std::size_t skipped = 0;
  bool skips_repeats = false;  // The gap contains only more passes of a spin.

  // "... 12 steps not shown"
  std::string gap_text() const;
};

// All scenes if there are at most `most`. Otherwise at most that many, with one pass of each spin: the first
// and the last ones, those that have a note, and what the last and the noted ones follow from.
std::vector<Shown> scenes_to_show(const model::Story& story, std::size_t most);

// The line of a thread's step: "21", or "part.yaml:21" in an included file. Nothing for a NIC's event.
std::string line_label(const StorySources& sources, const model::Story& story, const model::Scene& scene);

std::string story_text(const StorySources& sources, const model::Story& story, std::size_t most_scenes,
                       const Palette& palette);

}  // namespace verbcheck::report
