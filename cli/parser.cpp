// The only file that includes CLI11, which splits the words into options and lays out the help. Operands are
// not declared to it, because it would take one such as "[ -e file ]" for a list and remove its brackets.
#include "cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include "cli/help.hpp"
#include "files/input_error.hpp"
#include "files/text.hpp"

namespace verbcheck::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t page_width = 100;
constexpr std::size_t command_column = 16;
constexpr std::size_t option_column = 28;

[[noreturn]] void refuse(const Command& command, const std::string& cause) {
  const std::string help = "See `verbcheck " + std::string(command.name) + " --help`.";
  throw files::InputError(cause + (cause.ends_with('?') ? " " : ". ") + help);
}

void declare(CLI::App& app, const Option& option) {
  std::string names(option.name);
  if (option.letter != 0) names += std::string(",-") + option.letter;
  CLI::Option* declared =
      option.value.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->type_name(std::string(option.value));
  declared->description(
      std::string(files::trimmed(files::wrapped(help_of(option), page_width - option_column))));
}

// Its options and commands as CLI11 lists them, and then the examples.
std::string help_text(const CLI::App& app, std::size_t column, const std::vector<Example>& examples) {
  CLI::Formatter formatter;
  formatter.column_width(column);
  std::string text = formatter.make_subcommands(&app, CLI::AppFormatMode::Normal) +
                     formatter.make_groups(&app, CLI::AppFormatMode::Normal) + "\nExamples:\n";
  for (const auto& [line, purpose] : examples) text += fmt::format("  {}\n      {}\n", line, purpose);
  return text;
}

void refuse_unknown_options(const Command& command, const Words& rest) {
  const files::Names names(command.options, &Option::name);
  for (const std::string& word : rest) {
    const bool is_option = word.size() > 1 && word.starts_with('-');
    if (!is_option && command.operands.is_command_line) return;
    if (!is_option) continue;
    const std::string name = word.substr(0, word.find('='));
    const std::optional<std::string> nearest = files::nearest_spelling(name, names);
    refuse(command, std::string(command.name) + " has no option " + files::in_quotes(name) +
                        (nearest ? files::suggestion(name, names) : ""));
  }
}

void take_values(const Command& command, const Option& option, const Words& values, Arguments& arguments) {
  const std::string name(option.name);
  if (values.size() > 1 && !option.repeats && !option.value.empty())
    refuse(command, name + " is given twice");
  for (const std::string& value : values) {
    if (value.starts_with("--")) refuse(command, name + " needs a value, " + std::string(option.value));
    if (option.writes != OutputKind::none) arguments.outputs.push_back(value);
  }
  if (!values.empty()) arguments.values[name] = values;
}

void count_operands(const Command& command, const Words& operands) {
  const Operands& wanted = command.operands;
  if (operands.size() < wanted.least) {
    refuse(command, std::string(command.name) + " needs " + std::string(wanted.name));
  }
  if (operands.size() > wanted.most)
    refuse(command, "unexpected argument " + files::in_quotes(operands[wanted.most]));
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, const Words& words) {
  CLI::App app;
  app.allow_extras()->prefix_command(command.operands.is_command_line);
  for (const Option& option : command.options) declare(app, option);

  const auto divider = std::find(words.begin(), words.end(), "--");
  try {
    app.parse(Words(std::make_reverse_iterator(divider), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    const std::string cause = error.what();
    refuse(command,
           cause.ends_with(" missing") ? cause.substr(0, cause.find(':')) + " needs a value" : cause);
  }

  Arguments arguments;
  arguments.operands = app.remaining();
  refuse_unknown_options(command, arguments.operands);
  const bool divider_is_operand = command.operands.is_command_line && !arguments.operands.empty();
  if (divider != words.end()) {
    arguments.operands.insert(arguments.operands.end(), divider + (divider_is_operand ? 0 : 1), words.end());
  }
  for (const Option& option : command.options) {
    take_values(command, option, app.get_option(std::string(option.name))->results(), arguments);
  }
  count_operands(command, arguments.operands);
  return arguments;
}

std::string program_help() {
  CLI::App app;
  for (const Command& command : commands())
    app.add_subcommand(std::string(command.name), std::string(command.summary))->group("Commands");
  app.set_help_flag("--help", "Show this help; after a command, show that command's");
  app.add_flag("--version")->description("Show the version");
  std::string text = fmt::format("{}.\n\nUsage: verbcheck COMMAND [OPTIONS] ...\n", program_summary);
  text +=
      help_text(app, command_column,
                {{"verbcheck init mine.yaml", "Write a scenario to start from"},
                 {"verbcheck check mine.yaml --profile rc-relaxed", "Look for a bug in every execution"},
                 {"verbcheck run mine.yaml", "Time it on a simulated 100 Gb/s network"},
                 {"verbcheck test mine.yaml --junit results.xml", "Verify its expectations, as CI would"}});
  text += "\nExit status:\n";
  for (const auto& [status, meaning] : exit_statuses) text += fmt::format("  {}  {}\n", status, meaning);
  return text;
}

std::string command_help(const Command& command) {
  CLI::App app;
  for (const Option& option : command.options) declare(app, option);
  app.set_help_flag("-h,--help", "Show this help");
  return fmt::format("{}.\n\nUsage: {}\n\n{}", command.summary, usage_of(command),
                     files::wrapped(command.description, page_width)) +
         help_text(app, option_column, command.examples);
}

}  // namespace verbcheck::cli
