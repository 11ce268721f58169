#include "shell.hpp"

#include <boost/test/unit_test.hpp>
#include <sys/wait.h>

#include "files/escape.hpp"

namespace verbcheck::tests {

using files::shell_word;

Shell::Shell() {
  write("flag.yaml", content_of("scenarios/first/message-and-flag.yaml"));
  std::filesystem::create_directory_symlink(source_path("scenarios"), path("scenarios"));
}

Ran Shell::run(const std::string& command) const {
  const std::string script = "cd " + shell_word(folder()) +
                             "; unset NO_COLOR; export PATH=" + shell_word(PROGRAM_FOLDER) +
                             ":$PATH XDG_CACHE_HOME=" + shell_word(cache()) + "\n" + command;
  const std::string line = "bash -c " + shell_word(script) + " </dev/null >" +
                           shell_word(outside_.path("out")) + " 2>" + shell_word(outside_.path("err"));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, outside_.read("out"), outside_.read("err")};
}

Ran Shell::run(int required_status, const std::string& command) const {
  Ran ran = run(command);
  BOOST_TEST_REQUIRE(ran.status == required_status, command << "\nexited " << ran.status << ":\n"
                                                            << ran.out << ran.err);
  return ran;
}

std::string source_path(const std::string& path) { return std::filesystem::absolute(path); }

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> lines_after(const std::string& text, const std::string& start) {
  std::vector<std::string> found;
  for (const std::string& line : lines_of(text)) {
    if (files::trimmed(line).starts_with(start))
      found.emplace_back(files::trimmed(line).substr(start.size()));
  }
  return found;
}

}  // namespace verbcheck::tests
