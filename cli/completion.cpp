#include <fmt/ranges.h>

#include "cli/options.hpp"
#include "cli/run.hpp"
#include "files/output.hpp"
#include "model/profiles/catalog.hpp"

namespace verbcheck::cli {
namespace {

constexpr Option completion_output = output_option(OutputKind::completion);

// Where no word fits, bash falls back on the names of files.
constexpr std::string_view script = R"(# bash completion for verbcheck
_verbcheck() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=''
  if [ "$COMP_CWORD" = 1 ]; then
    words='{} --help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  else
    case ${{COMP_WORDS[COMP_CWORD - 1]}} in
      {} | profiles) words='{}' ;;
      {} | {}) words='{}' ;;
      {}) words='sim verbs' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _verbcheck verbcheck
)";

int completion(const Arguments& arguments) {
  std::string options;
  for (const Command& command : commands()) {
    files::Names names(command.options, &Option::name);
    names.emplace_back("--help");
    options += fmt::format("      {}) words='{}' ;;\n", command.name, fmt::join(names, " "));
  }
  files::write_output(
      arguments.text(completion_output).value_or("-"),
      fmt::format(script, fmt::join(files::Names(commands(), &Command::name), " "), options,
                  profile_option.name, fmt::join(model::shipped_profile_names(), " "), assume_option.name,
                  without_option.name, fmt::join(spellings(Guarantee{}), " "), backend_option.name));
  return exit_status::pass;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the completion script for bash",
          "It completes commands, options, profiles and guarantees.",
          {},
          {completion_output},
          {{"source <(verbcheck completion)", "Turn it on in this shell"}},
          completion};
}

}  // namespace verbcheck::cli
