// The source lines that a test has called from. A site is a file and a line, so a check and the loads in its
// condition share one. Safe to use from several system threads.
#pragma once

#include <map>
#include <mutex>

#include "testing/handles.hpp"
#include "transport/program.hpp"

namespace verbcheck::testing::engine {

class Sites {
 public:
  Site of(Where where);
  // In the file of `site`.
  static Site beside(Site site, std::uint32_t line);

  // Its text is the source line itself, where the file can still be read.
  SourceLocation where(Site site);
  // "ring.cpp:21"
  std::string label(Site site);

 private:
  struct File {
    std::string name;  // As the compiler has it.
    std::string path;
  };

  std::mutex mutex_;
  std::vector<File> files_;
  std::map<Site, std::string> texts_;
};

}  // namespace verbcheck::testing::engine
