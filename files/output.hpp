// Outputs are written whole or not at all, and never over a file that read_text has read.
#pragma once

#include <string>
#include <string_view>

namespace verbcheck::files {

// To an open descriptor. `path` names it in errors.
void write_all(int descriptor, std::string_view content, const std::string& path);

// True for "-", /dev/stdout and any other name of the file that is standard output.
bool is_standard_output(const std::string& path);

// True for standard output, pipes and devices: what is written there cannot be read back.
bool is_stream(const std::string& path);

// Throws the InputError that write_output would, so that a long job need not run first. Read the inputs
// before.
void check_output(const std::string& path);

// A file is replaced in one step, through symbolic links and keeping its permissions. A pipe or a device is
// written to directly. Throws InputError for a bad path, and EnvironmentError for a full disk.
void write_output(const std::string& path, std::string_view content);

}  // namespace verbcheck::files
