// Sends a command's text and files to their destinations.
#pragma once

#include <chrono>

#include "cli/command.hpp"
#include "files/json.hpp"

namespace verbcheck::cli {

// Text for people. It goes to standard output, or to standard error where an output option has taken that.
// It also cancels the report that on_stop has registered, so that only one report appears.
void say(const Arguments& arguments, std::string_view text);

// Whether `say` writes to a terminal, and NO_COLOR is not set.
bool shows_colour(const Arguments& arguments);

// To standard error, as a line that begins with "warning: ".
void warn(std::string_view text);

// If --json was given.
void write_json(const Arguments& arguments, const files::Json& json);

// One line of standard error that is rewritten in place and then erased. It shows only on a terminal, and
// only once the work has taken a second.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(std::string_view text);
  void erase();

 private:
  std::chrono::steady_clock::time_point next_;
  bool shown_ = false;
};

}  // namespace verbcheck::cli
