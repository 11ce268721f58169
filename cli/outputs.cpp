#include "cli/outputs.hpp"

#include <fmt/core.h>

#include <set>

#include "files/output.hpp"
#include "files/paths.hpp"
#include "files/text.hpp"

namespace verbcheck::cli {
namespace {

using Text = std::string_view;

bool holds(Text text, Text part) { return text.find(part) != Text::npos; }

// Only the start is read: each kind of output is recognised there, and another file may be huge.
Text head_of(Text text) { return text.substr(0, 4096); }

// Whether the object at the top of an indented JSON file has this member.
bool has_member(Text json, Text key, Text value = "") {
  return holds(json, fmt::format("\n  \"{}\": {}", key, value));
}

// Results that a loop has appended to one file are the user's collection, not one output.
bool is_one_object(Text json) {
  return json.starts_with("{\n  \"format\": ") && json.find("\n}") == files::trimmed(json).size() - 2;
}

// `compare` and `calibrate` take results of `run` and `check` as operands, so a forgotten name would lose
// one. What a real device measured cannot be computed again, so only another run replaces it.
bool is_result_for(Text command, Text json) {
  if (!is_one_object(json) || !has_member(head_of(json), "command")) return false;
  const bool is_run = has_member(json, "command", "\"run\"");
  if (command == "compare" || command == "calibrate")
    return !is_run && !has_member(json, "command", "\"check\"");
  return command == "run" || !is_run || !holds(json, "  \"backend\": \"verbs\"");
}

// Pages of the first release name no generator, and are known by their style sheets.
bool is_page(Text html) {
  const Text head = head_of(html);
  return head.starts_with("<!DOCTYPE html>") &&
         (holds(head, R"(<meta name="generator" content="verbcheck">)") ||
          holds(head, "--thread: #0969da; --nic: #8250df;") || holds(head, "--simulated: #0b62c4;"));
}

// The writer gives each value a basis or the comment "# assumed", and makes no other comment.
bool is_edited_profile(Text yaml) {
  while (!yaml.empty()) {
    const Text line = yaml.substr(0, yaml.find('\n'));
    yaml.remove_prefix(std::min(yaml.size(), line.size() + 1));
    if (line.ends_with("  # assumed")) continue;
    const std::size_t indent = line.find_first_not_of(' ');
    const bool is_value = indent == 2 && line[2] != '-' && !line.ends_with(':');
    const bool has_comment = holds(line.substr(0, line.find('"')), "#");
    if (has_comment || (is_value && !holds(line, ": {value: "))) return true;
  }
  return false;
}

bool is_written_profile(Text yaml, Text description, Text record) {
  const std::size_t start = head_of(yaml).find("\ndescription: ");
  if (!yaml.starts_with("version: ") || start == Text::npos) return false;
  const Text line = yaml.substr(start, yaml.find('\n', start + 1) - start);
  return holds(line, description) && holds(yaml, record) && !is_edited_profile(yaml);
}

bool is_of_kind(OutputKind kind, Text command, Text text) {
  const Text head = head_of(text);
  switch (kind) {
    case OutputKind::none: return false;
    case OutputKind::result: return is_result_for(command, text);
    case OutputKind::page: return is_page(text);
    case OutputKind::junit:
      return head.starts_with("<?xml ") && holds(head, "\n<testsuites name=\"verbcheck\" ");
    case OutputKind::trace: return is_one_object(text) && has_member(head, "ends_in");
    case OutputKind::timeline:
      return head.starts_with(R"({"displayTimeUnit":"ns","traceEvents":[)") && text.ends_with("\n]}\n") &&
             holds(head, R"("ph":"M","name":"process_name","pid":1,)");
    case OutputKind::sweep_table:
      return holds(head.substr(0, head.find('\n')), ",verdict,measure,passes,bytes,messages,time_ns,");
    case OutputKind::comparison_table:
      return head.starts_with("source,benchmark,size,metric,unit,measured,simulated,error,standing,");
    case OutputKind::calibrated_profile:
      return is_written_profile(text, ", calibrated to ", "\ncalibration:\n");
    case OutputKind::probed_profile: return is_written_profile(text, ", as probed.", "\nprobe:\n");
    case OutputKind::schema: return has_member(head, "title", "\"verbcheck scenario\"");
    case OutputKind::manual: return head.starts_with(".TH VERBCHECK 1 ");
    case OutputKind::completion: return head.starts_with("# bash completion for verbcheck\n");
  }
  return false;
}

}  // namespace

void reserve_outputs(const Command& command, const Arguments& arguments) {
  std::set<std::string> targets;
  for (const Option& option : command.options) {
    const std::optional<std::string> path = arguments.text(option);
    if (option.writes == OutputKind::none || !path) continue;
    const std::string target = files::is_standard_output(*path) ? "-" : files::real_path(*path);
    if (!targets.insert(target).second && target != "/dev/null")
      throw files::InputError("two outputs would go to " + (target == "-" ? "standard output" : *path));

    files::Replaceable replaceable{
        [kind = option.writes, name = command.name](Text text) { return is_of_kind(kind, name, text); },
        fmt::format("this file is not what `{} {}` writes, so it is kept; name another file, or give {}",
                    command.name, option.name, force_option.name)};
    files::reserve_output(*path, arguments.operands,
                          arguments.has(force_option) ? std::nullopt : std::optional(std::move(replaceable)));
  }
}

}  // namespace verbcheck::cli
