// What a log puts before each line of a program's output: a time, a host, a container, a level.
//
// Loggers can be set to any format, so the prefix is learnt from the file. It is whatever stands before a
// line with known text, such as the titles of a table.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace verbcheck::analysis {

struct LogLine {
  std::string text;    // As the program printed it, trimmed and without colour codes.
  std::string writer;  // The container, process or rank, if the prefix tells.
};

// As take_line, but joins the parts into which a container runtime has cut a line. `number` counts them all.
std::string take_log_line(std::string_view& rest, int& number);

class LogPrefixes {
 public:
  explicit LogPrefixes(std::string_view file);

  LogLine strip(std::string_view line) const;

 private:
  std::vector<std::string> examples_;  // One of each shape, the longest first.
};

}  // namespace verbcheck::analysis
