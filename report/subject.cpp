#include "report/subject.hpp"

namespace verbcheck::report {

files::Place Subject::place(Site site) const {
  if (site == Site::none) return {file()};
  const SourceLocation location = program().where(site);
  return {location.file, location.line, location.column};
}

std::string Subject::device_label() const {
  const Guarantees added = profile.device.guarantees - declared;
  const Guarantees removed = declared - profile.device.guarantees;
  std::string label = profile.device.name;
  if (!added.empty())
    label += " with " + files::listed(names_in(added), "and") + (removed.empty() ? "" : ",");
  if (!removed.empty()) label += " without " + files::listed(names_in(removed), "and");
  return label;
}

std::string Subject::outcome_text(const Outcome& outcome) const {
  std::string text;
  for (std::size_t i = 0; i < outcome.size(); ++i) {
    text += (i > 0 ? ", " : "") + program().layout().observed[i] + " = " + std::to_string(outcome[i]);
  }
  return text;
}

}  // namespace verbcheck::report
