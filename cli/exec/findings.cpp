#include "cli/exec/findings.hpp"

#include <fmt/core.h>

namespace verbcheck::cli {
namespace {

using files::Json;

std::string who_text(const exec::Who& who) {
  const bool names_thread = who.thread != 0 && who.thread != who.pid;
  return fmt::format("{} (process {}{})", who.program, who.pid,
                     names_thread ? fmt::format(", thread {}", who.thread) : "");
}

Json frame_json(const exec::Frame& frame) {
  return Json::object({{"file", frame.file}, {"line", frame.line}, {"function", frame.function}});
}

}  // namespace

std::string witnesses_text(const exec::Finding& finding, std::string_view indent) {
  std::string text;
  for (const auto& [role, is_state, who, stack] : finding.witnesses) {
    text += is_state ? fmt::format("{}{} {}\n", indent, who_text(who), role)
                     : fmt::format("{}{} by {}\n", indent, role, who_text(who));
    for (const exec::Frame& frame : stack) {
      text += fmt::format("{}  at {}{}{}\n", indent, frame.file,
                          frame.line == 0 ? "" : fmt::format(":{}", frame.line),
                          frame.function.empty() ? "" : " in " + frame.function);
    }
  }
  return text;
}

Json finding_json(const exec::Finding& finding) {
  Json calls = Json::array();
  for (const auto& [role, is_state, who, stack] : finding.witnesses) {
    Json call = Json::object({{"role", role}, {"program", who.program}, {"pid", who.pid}});
    if (is_state) call["thread"] = who.thread;
    call["stack"] = files::list_of(stack, frame_json);
    calls.push_back(std::move(call));
  }
  const bool has_place = !finding.witnesses.empty() && !finding.witnesses.front().stack.empty();
  const exec::Frame place = has_place ? finding.witnesses.front().stack.front() : exec::Frame{};
  return Json::object(
      {{"file", place.file}, {"line", place.line}, {"message", finding.message}, {"calls", calls}});
}

Json note_json(const exec::Finding& finding) {
  Json json = finding_json(finding);
  json["count"] = finding.count;
  return json;
}

}  // namespace verbcheck::cli
