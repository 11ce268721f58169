// Runs the program itself, as users do, with the test programs on the path.
#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>

#include "files/escape.hpp"
#include "files/json.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace verbcheck::tests {

struct Shell : Scratch {
  int run(const std::string& command) {
    const int status = std::system(
        fmt::format("cd {0} && export XDG_CACHE_HOME={0} PATH={1}:$PATH && ({2}) >out 2>err </dev/null",
                    folder(), files::shell_word(PROGRAMS_FOLDER), command)
            .c_str());
    out = read("out");
    err = read("err");
    return WEXITSTATUS(status);
  }
  int exec(const std::string& arguments) { return run(program + " exec " + arguments); }
  bool says(const std::string& text) const { return err.find(text) != std::string::npos; }
  files::Json json() const { return files::parse_json({"out", out}); }
  files::Json violation() const { return json().at("violations").at(0); }

  std::string program = files::shell_word(VERBCHECK_PROGRAM);
  std::string out;
  std::string err;
};

// The line of that test program which has the comment.
inline std::int64_t blamed_line(const std::string& program, const std::string& comment = "// blamed") {
  const std::string source = content_of("tests/exec/programs/" + program + ".c");
  return 1 +
         std::count(source.begin(), source.begin() + static_cast<std::ptrdiff_t>(source.find(comment)), '\n');
}

}  // namespace verbcheck::tests
