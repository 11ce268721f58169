// A command, declared as data. The parser, the help, the manual page and the shell completion all read it.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "files/spelling.hpp"
#include "transport/ids.hpp"

namespace verbcheck::cli {

namespace exit_status {
inline constexpr int pass = 0;
inline constexpr int violation = 1;    // Or a failed test or comparison.
inline constexpr int bad_input = 2;    // The status for a files::InputError.
inline constexpr int incomplete = 3;   // Cut off without a verdict.
inline constexpr int environment = 4;  // The status for an EnvironmentError.
}  // namespace exit_status

// What an output option writes. Its path may replace only an empty file or one of the same kind, which
// cli/outputs.cpp recognises.
enum class OutputKind : std::uint8_t {
  none,
  result,  // JSON that begins with report::result_json.
  page,    // HTML whose head names verbcheck as its generator.
  junit,
  trace,
  timeline,
  sweep_table,
  comparison_table,
  calibrated_profile,
  probed_profile,
  schema,
  manual,
  completion,
};

struct Option {
  std::string_view name;   // "--profile"
  std::string_view value;  // "NAME_OR_FILE", or nothing for a flag.
  std::string_view help;   // A phrase with a capital and no full stop.
  bool repeats = false;
  char letter = 0;  // 'o' for "-o".
  OutputKind writes = OutputKind::none;
};
using Options = std::vector<Option>;

// An option whose value is a path that the command writes. It is guarded before the command runs.
constexpr Option output(std::string_view name, OutputKind kind, std::string_view help, char letter = 0) {
  return {name, "OUT", help, false, letter, kind};
}

struct Operands {
  static constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

  std::string_view name;  // "FILE"
  std::size_t least = 0;
  std::size_t most = 0;
  bool is_command_line = false;  // Options end at the first operand.
};

// What the user typed. A value that cannot be read throws an InputError that names its option. An option that
// the command does not declare is simply absent.
class Arguments {
 public:
  std::string program = "verbcheck";  // As it was called.
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> values;  // By the option's name.
  std::vector<std::string> outputs;                                     // The values of the output options.

  bool has(const Option& option) const { return values.contains(option.name); }
  std::vector<std::string> all(const Option& option) const;
  std::optional<std::string> text(const Option& option) const;
  std::string required(const Option& option) const;
  std::optional<std::uint64_t> count(const Option& option, std::uint64_t least = 0,
                                     std::uint64_t most = std::numeric_limits<std::int64_t>::max()) const;
  std::optional<double> number(const Option& option) const;
  std::optional<ByteCount> size(const Option& option) const;
  std::optional<Nanoseconds> time(const Option& option) const;
  std::optional<std::string> one_of(const Option& option, const files::Names& names) const;

  // Throws if any of `options` was given: "--device: needs --backend verbs", where `cause` is the second
  // part.
  void refuse(const Options& options, const std::string& cause) const;
};

struct Example {
  std::string_view command;  // "verbcheck check ring.yaml"
  std::string_view purpose;
};

struct Command {
  std::string_view name;
  std::string_view summary;      // One line, with a capital and no full stop.
  std::string_view description;  // Sentences. They are wrapped for you.
  Operands operands;
  Options options;
  std::vector<Example> examples;
  int (*run)(const Arguments&) = nullptr;  // Returns the exit status.
};

// In the order of the help.
const std::vector<Command>& commands();

}  // namespace verbcheck::cli
