// Runs the program as a user does: from a shell, in a folder of its own.
#pragma once

#include <string>
#include <vector>

#include "files/json.hpp"
#include "support/messages.hpp"
#include "support/scratch.hpp"

namespace verbcheck::tests {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;

  files::Json json() const { return files::parse_json({"the output", out}); }
};

// The folder starts with `flag.yaml`, the first shipped scenario, and a link to `scenarios`.
class Shell : public Scratch {
 public:
  Shell();

  Ran run(const std::string& command) const;
  Ran run(int required_status, const std::string& command) const;
  std::string cache() const { return outside_.path("the cache"); }

 private:
  Scratch outside_;
};

std::string source_path(const std::string& path);
std::vector<std::string> lines_of(const std::string& text);

// The rest of each line that begins, after blanks, with `start`.
std::vector<std::string> lines_after(const std::string& text, const std::string& start);

}  // namespace verbcheck::tests

#define CHECK_CONTAINS(text, part) \
  BOOST_TEST(::verbcheck::tests::contains(text, part), (text) << "\nlacks: " << (part))
