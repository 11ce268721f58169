// The report of a violation.
#pragma once

#include "report/finding.hpp"
#include "report/palette.hpp"
#include "report/subject.hpp"

namespace verbcheck::report {

inline constexpr std::size_t scenes_in_a_report = 60;

struct TextStyle {
  Palette palette;
  std::string where;  // "rxe0 port 1". Without it, the profile is named.
  std::size_t most_scenes = scenes_in_a_report;
};

// "on profile rc"
std::string venue(const Subject& subject, const TextStyle& style);

// "ring.yaml:21: assertion failed on profile rc: u64(flag) == 1"
std::string headline(const Subject& subject, const Violation& violation, const TextStyle& style);

// "This passes with the guarantee write-order, which rc has and rc-relaxed lacks."
std::string remedy_sentence(const Subject& subject, const Remedy& remedy);

std::string finding_text(const Subject& subject, const Finding& finding, const TextStyle& style);

// "ring.yaml:21: message"
std::string remark_text(const Subject& subject, const Remark& remark);

}  // namespace verbcheck::report
