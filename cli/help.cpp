#include "cli/help.hpp"

#include <fmt/core.h>

namespace verbcheck::cli {

std::string usage_of(const Command& command) {
  const Operands& operands = command.operands;
  std::string usage =
      fmt::format("verbcheck {}{}", command.name, command.options.empty() ? "" : " [OPTIONS]");
  if (operands.most == 0) return usage;
  std::string name(operands.name);
  if (operands.most == Operands::any_number && !name.ends_with("...")) name += "...";
  return usage + (operands.is_command_line ? " -- " : " ") + (operands.least == 0 ? "[" + name + "]" : name);
}

std::string synopsis_of(const Option& option) {
  const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
  return fmt::format("{}{}{}{}", letter, option.name, option.value.empty() ? "" : " ", option.value);
}

std::string help_of(const Option& option) {
  return std::string(option.help) + (option.repeats ? " (may repeat)" : "");
}

}  // namespace verbcheck::cli
