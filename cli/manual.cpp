#include <fmt/core.h>

#include "cli/help.hpp"
#include "cli/options.hpp"
#include "files/output.hpp"
#include "report/version.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option manual_output = output_option(OutputKind::manual);

// As a line of text for roff, in which `code` is bold.
std::string roff(std::string_view text) {
  std::string line = "\\&";
  bool in_code = false;
  for (const char c : text) {
    switch (c) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      case '\n': line += "\n\\&"; break;
      case '`': line += (in_code = !in_code) ? "\\fB" : "\\fR"; break;
      default: line += c;
    }
  }
  return line + "\n";
}

std::string definition(std::string_view term, std::string_view meaning) {
  return ".TP\n" + roff(fmt::format("`{}`", term)) + roff(meaning);
}

std::string section_of(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.PP\n{}{}", command.name, roff("`" + usage_of(command) + "`"),
                                 roff(std::string(command.summary) + "."), roff(command.description));
  for (const Option& option : command.options) text += definition(synopsis_of(option), help_of(option) + ".");
  text += ".PP\nExamples:\n";
  for (const Example& example : command.examples) {
    text += definition(example.command, std::string(example.purpose) + ".");
  }
  return text;
}

int manual(const Arguments& arguments) {
  std::string page =
      fmt::format(".TH VERBCHECK 1 \"\" \"verbcheck {}\" \"User Commands\"\n.nh\n.ad l\n", report::version());
  page += fmt::format(".SH NAME\nverbcheck \\- {}", roff(program_summary));
  page += ".SH SYNOPSIS\n" + roff("`verbcheck` COMMAND [OPTIONS] ...") + ".SH COMMANDS\n";
  for (const Command& command : commands()) page += section_of(command);
  page += ".SH EXIT STATUS\n";
  for (const auto& [status, meaning] : exit_statuses)
    page += definition(std::to_string(status), std::string(meaning) + ".");
  page += ".SH ENVIRONMENT\n";
  page += definition("NO_COLOR", "If set, there is no colour even on a terminal.");
  page += definition("XDG_CACHE_HOME",
                     "Traces that `--trace` does not name are kept in its folder verbcheck for a week.");
  page += definition("VERBCHECK_TOKEN", "The secret of ranks that meet at `--rendezvous` HOST:PORT.");
  page += ".SH FILES\n" + roff("Under the prefix of the installation, such as /usr:");
  page += definition("share/doc/verbcheck", "The manual. Its docs/language.md describes scenario files.");
  page += definition("share/verbcheck", "Example scenarios, example CI jobs, and the JSON Schema.");
  files::write_output(arguments.text(manual_output).value_or("-"), page);
  return exit_status::pass;
}

}  // namespace

Command manual_command() {
  return {"manual", "Print the manual page", "It is in roff, and holds the help of every command.",
          {},       {manual_output},         {{"verbcheck manual | man -l -", "Read it"}},
          manual};
}

}  // namespace verbcheck::cli
