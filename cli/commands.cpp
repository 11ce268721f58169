#include <algorithm>

#include "cli/outputs.hpp"

namespace verbcheck::cli {

// Each is defined in the file of its name.
Command check_command();
Command run_command();
Command test_command();
Command replay_command();
Command compare_command();
Command calibrate_command();
Command exec_command();

Command probe_command();
Command visit_command();
Command profiles_command();
Command init_command();
Command schema_command();
Command manual_command();
Command completion_command();

namespace {

std::vector<Command> with_force_option(std::vector<Command> list) {
  const auto is_output = [](const Option& option) { return option.writes != OutputKind::none; };
  for (Command& command : list) {
    if (std::ranges::any_of(command.options, is_output)) command.options.push_back(force_option);
  }
  return list;
}

}  // namespace

const std::vector<Command>& commands() {
  // clang-format off
  static const std::vector<Command> list = with_force_option({
      check_command(),
      run_command(),
      test_command(),
      replay_command(),
      visit_command(),
      probe_command(),
      compare_command(),
      calibrate_command(),
      exec_command(),
      profiles_command(),
      init_command(),
      schema_command(),
      manual_command(),
      completion_command(),
  });
  // clang-format on
  return list;
}

}  // namespace verbcheck::cli
