// Pipes, terminals and devices, whose other end can keep a reader or a writer waiting for ever.
#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "files/descriptor.hpp"

namespace verbcheck::files {

// It is asked again and again once a stream has moved nothing for a quarter of a second.
using WaitLimit = std::function<bool(std::chrono::nanoseconds waited)>;

// Each returns true to give the wait up. The rest of an output is then dropped, and reading throws
// SilentInput. Call this before other threads start.
void limit_waits(WaitLimit for_inputs, WaitLimit for_outputs);

bool has_dropped_output();

class SilentInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Waits until there is something to read, or the input has ended. `name` is for the error.
void await_input(int descriptor, const std::string& name);

// Waits until a pipe has a reader. It returns no descriptor if the wait is given up, with errno 0, or on an
// error.
Descriptor open_stream(const std::string& path);

// False on an error, with errno set, and if the wait is given up, with errno 0.
bool write_stream(int descriptor, std::string_view content);

// To standard error. A failure is ignored, since there is nowhere to report it.
void write_error(std::string_view text);

}  // namespace verbcheck::files
