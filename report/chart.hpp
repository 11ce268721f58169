#pragma once

#include "verbcheck/report/violation_text.hpp"

namespace verbcheck::report {

// A page that needs no other file and no script: the execution as a sequence chart, and the scenario's text.
std::string chart_page(const Subject& subject, const model::Story& story,
                       const std::vector<Remedy>& remedies);

}  // namespace verbcheck::report
