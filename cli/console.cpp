#include "cli/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "cli/interrupt.hpp"
#include "cli/options.hpp"
#include "files/escape.hpp"
#include "files/output.hpp"
#include "files/streams.hpp"

namespace verbcheck::cli {
namespace {

using namespace std::chrono_literals;

bool standard_output_is_taken(const Arguments& arguments) {
  return std::ranges::any_of(arguments.outputs, files::is_standard_output);
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_terminal(int descriptor) { return ::isatty(descriptor) == 1 && environment("TERM") != "dumb"; }

}  // namespace

void say(const Arguments& arguments, std::string_view text) {
  on_stop(nullptr);
  if (standard_output_is_taken(arguments)) return files::write_error(text);
  files::write_output("-", text);
}

bool shows_colour(const Arguments& arguments) {
  const int descriptor = standard_output_is_taken(arguments) ? STDERR_FILENO : STDOUT_FILENO;
  return environment("NO_COLOR").empty() && is_terminal(descriptor);
}

void warn(std::string_view text) { files::write_error("warning: " + files::printable(text) + "\n"); }

void write_json(const Arguments& arguments, const files::Json& json) {
  if (const auto path = arguments.text(json_option)) files::write_output(*path, files::json_text(json));
}

ProgressLine::ProgressLine()
    : next_(is_terminal(STDERR_FILENO) ? std::chrono::steady_clock::now() + 1s
                                       : std::chrono::steady_clock::time_point::max()) {}

void ProgressLine::show(std::string_view text) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_) return;
  next_ = now + 100ms;
  winsize terminal{};
  const bool has_width = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0 && terminal.ws_col > 0;
  files::write_error("\r" + files::printable(text).substr(0, has_width ? terminal.ws_col - 1 : 79) +
                     "\x1b[K");
  shown_ = true;
}

void ProgressLine::erase() {
  if (shown_) files::write_error("\r\x1b[K");
  shown_ = false;
}

}  // namespace verbcheck::cli
