#include "model/check/memory_use.hpp"

#include <unistd.h>

#include <fstream>
#include <optional>
#include <string>

namespace verbcheck::model {
namespace {

// The number behind the word `label`, or with none the file's first word.
std::optional<ByteCount> number_in(const char* path, const std::string& label = {}) {
  std::ifstream file(path);
  for (std::string word; word != label && file >> word;) {
  }
  ByteCount number = 0;
  return file >> number ? std::optional{number} : std::nullopt;
}

}  // namespace

ByteCount memory_in_use() { return number_in("/proc/self/status", "VmRSS:").value_or(0) * 1024; }

ByteCount memory_available() {
  const auto installed = static_cast<ByteCount>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const ByteCount on_machine = number_in("/proc/meminfo", "MemAvailable:").value_or(installed / 1024) * 1024;
  const std::optional<ByteCount> allowed = number_in("/sys/fs/cgroup/memory.max");
  if (!allowed) return on_machine;
  const ByteCount taken = number_in("/sys/fs/cgroup/memory.stat", "anon").value_or(0);
  return std::min(on_machine, *allowed - std::min(*allowed, taken));
}

}  // namespace verbcheck::model
