#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "cli/console.hpp"
#include "cli/help.hpp"
#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "cli/parser.hpp"
#include "files/escape.hpp"
#include "files/input_error.hpp"
#include "files/output.hpp"
#include "files/streams.hpp"
#include "report/results.hpp"
#include "report/test_results.hpp"
#include "report/version.hpp"
#include "transport/violation.hpp"

namespace verbcheck::cli {
namespace {

int print(const std::string& text) {
  files::write_output("-", text);
  return exit_status::pass;
}

int complain(const std::string& text, int status) {
  on_stop(nullptr);
  files::write_error(files::printable(text) + "\n");
  return status;
}

const Command& command_named(const std::string& name) {
  const auto command = std::ranges::find(commands(), name, &Command::name);
  if (command != commands().end()) return *command;
  if (name.starts_with('-'))
    throw files::InputError("the command comes first; `verbcheck --help` lists them");
  throw files::InputError(files::unknown_name("command", name, files::Names(commands(), &Command::name)));
}

// The report of a command that is stopped before it has any result.
int report_no_result(const Command& command, const Arguments& arguments) {
  const std::string reason = stop_reason();
  say(arguments,
      fmt::format("verbcheck {}: incomplete: {} before there was a result\n", command.name, reason));
  for (const Option& option : command.options) {
    const std::optional<std::string> path = arguments.text(option);
    if (!path || option.writes == OutputKind::none) continue;
    if (option.writes == OutputKind::result) {
      write_json(arguments,
                 report::result_json(command.name, report::Verdict::incomplete, {{"cut_off", reason}}));
    } else if (option.writes == OutputKind::junit) {
      const std::string name(command.name);
      files::write_output(*path,
                          report::junit_xml({{{"verbcheck"}, name, report::TestStatus::incomplete, reason}}));
    } else {
      warn(fmt::format("{} is not written: {}", *path, reason));
    }
  }
  return exit_status::incomplete;
}

// A command that starts the user's programs passes the signals on to them.
int run_with_own_signals(const Command& command, const Arguments& arguments) {
  postpone_stop();
  try {
    return command.run(arguments);
  } catch (const files::SilentInput&) {
    if (!is_stop_pending()) throw;
    return report_no_result(command, arguments);
  }
}

int dispatch(const std::vector<std::string>& words) {
  if (words.size() < 2) return complain(program_help(), exit_status::bad_input);
  const std::string& first = words[1];
  if (first == "--version" || first == "-V")
    return print("verbcheck " + std::string(report::version()) + "\n");
  if (first == "--help" || first == "-h" || first == "help") {
    return print(words.size() > 2 ? command_help(command_named(words[2])) : program_help());
  }
  const Command& command = command_named(first);
  std::optional<Arguments> arguments = parse_arguments(command, {words.begin() + 2, words.end()});
  if (!arguments) return print(command_help(command));
  arguments->program = words[0];
  reserve_outputs(command, *arguments);
  limit_waits_for_streams(arguments->time(time_limit_option));
  if (command.operands.is_command_line) return run_with_own_signals(command, *arguments);
  watch_for_stop();
  on_stop([&command, given = *arguments] { return report_no_result(command, given); });
  const int status = command.run(*arguments);
  on_stop(nullptr);
  return status;
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  // A limit on file size must fail the write, not end the process. A handler, unlike SIG_IGN, ends at an
  // exec.
  std::signal(SIGXFSZ, [](int) {});
  return status_or_complaint([&] { return dispatch(words); });
}

int status_or_complaint(const std::function<int()>& work) {
  try {
    const int status = work();
    return files::has_dropped_output() ? exit_status::incomplete : status;
  } catch (const files::InputError& error) {
    const bool names_file = !error.place.file.empty() && !error.place.file.starts_with("--");
    return complain(std::string(names_file ? "" : "verbcheck: ") + error.what(), exit_status::bad_input);
  } catch (const files::SilentInput& error) {
    return complain(std::string("verbcheck: incomplete: ") + error.what(), exit_status::incomplete);
  } catch (const EnvironmentError& error) {
    return complain(std::string("verbcheck: ") + error.what(), exit_status::environment);
  } catch (const std::bad_alloc&) {
    return complain("verbcheck: out of memory", exit_status::environment);
  } catch (const std::exception& error) {
    return complain(std::string("verbcheck: internal error: ") + error.what(), exit_status::environment);
  }
}

}  // namespace verbcheck::cli
