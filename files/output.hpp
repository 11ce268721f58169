// Outputs are written whole or not at all, and never over a file that read_text has read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace verbcheck::files {

// To an open descriptor. `path` names it in errors.
void write_all(int descriptor, std::string_view content, const std::string& path);

// True for "-", /dev/stdout and any other name of the file that is standard output.
bool is_standard_output(const std::string& path);

// True for standard output, pipes and devices: what is written there cannot be read back.
bool is_stream(const std::string& path);

// Which files that already hold something an output may replace.
struct Replaceable {
  std::function<bool(std::string_view content)> accepts;
  std::string refusal;  // The cause in the error, for any other file.
};

// Throws the InputError that write_output would, so that a long job need not run first; likewise if `path` is
// one of `operands` under any name. From then on read_text refuses the file, and write_output asks
// `replaceable` again about whatever is there by then. Without `replaceable`, any file may be replaced.
void reserve_output(const std::string& path, const std::vector<std::string>& operands = {},
                    std::optional<Replaceable> replaceable = std::nullopt);

// A file is replaced in one step, through symbolic links and keeping its permissions. A pipe or a device is
// written to directly, and waited for as files/streams.hpp says. Throws InputError for a bad path, and
// EnvironmentError for a full disk.
void write_output(const std::string& path, std::string_view content);

// Ends the process with no destructors, once no other thread is in the middle of replacing a file.
[[noreturn]] void exit_between_outputs(int status);

}  // namespace verbcheck::files
