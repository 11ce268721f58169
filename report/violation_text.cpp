#include "report/violation_text.hpp"

#include <fmt/core.h>

#include "report/story_text.hpp"

namespace verbcheck::report {
namespace {

std::string file_and_line(const Subject& subject, Site site) {
  files::Place place = subject.place(site);
  place.column = 0;
  return to_text(place);
}

std::string whose(const Subject& subject, const Remedy& remedy) {
  const std::string& name = subject.profile.device.name;
  if (subject.declared.has_all(remedy.guarantees)) return "which " + name + " has unless it is taken away";
  if (remedy.holder.empty()) return "which " + name + " lacks";
  return fmt::format("which {} has and {} lacks", remedy.holder, name);
}

}  // namespace

std::string venue(const Subject& subject, const TextStyle& style) {
  return style.where.empty() ? "on profile " + subject.device_label() : "on " + style.where;
}

std::string headline(const Subject& subject, const Violation& violation, const TextStyle& style) {
  const std::string_view what =
      violation.kind == ViolationKind::assertion ? "assertion failed" : name_of(violation.kind);
  return fmt::format("{}: {} {}", style.palette.strong(file_and_line(subject, violation.site)),
                     style.palette.bad(what),
                     files::printable(venue(subject, style) + ": " + violation.what()));
}

std::string remedy_sentence(const Subject& subject, const Remedy& remedy) {
  const files::Names names = names_in(remedy.guarantees);
  return fmt::format("This passes with the guarantee{} {}, {}.", names.size() > 1 ? "s" : "",
                     files::listed(names, "and"), whose(subject, remedy));
}

std::string finding_text(const Subject& subject, const Finding& finding, const TextStyle& style) {
  std::string text = headline(subject, finding.violation, style) + "\n";
  for (const std::string& detail : finding.story.details) text += "  " + files::printable(detail) + "\n";
  if (!finding.story.scenes.empty()) {
    text += "\n" + story_text(sources_of(subject), finding.story, style.most_scenes, style.palette);
  }
  if (!finding.remedies.empty() || !finding.replay_command.empty()) text += "\n";
  for (const Remedy& remedy : finding.remedies) {
    text += "  " + files::printable(remedy_sentence(subject, remedy)) + "\n";
  }
  if (!finding.replay_command.empty()) text += "  Replay: " + files::printable(finding.replay_command) + "\n";
  return text;
}

std::string remark_text(const Subject& subject, const Remark& remark) {
  return files::printable(file_and_line(subject, remark.site) + ": " + remark.message);
}

}  // namespace verbcheck::report
