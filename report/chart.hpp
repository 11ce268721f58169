#pragma once

#include "report/story_text.hpp"
#include "report/violation_text.hpp"

namespace verbcheck::report {

// A page that needs no other file and no script: the execution as a sequence chart, and the scenario's text.
std::string chart_page(const Subject& subject, const model::Story& story,
                       const std::vector<Remedy>& remedies);

// The same for any story. `texts` are the files to list below it.
std::string chart_page(const std::string& title, const std::vector<std::string>& sentences,
                       const model::Story& story, const StorySources& sources,
                       const std::vector<files::TextFile>& texts);

}  // namespace verbcheck::report
