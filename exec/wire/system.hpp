// Owners of what the kernel hands out.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <system_error>

#include "files/descriptor.hpp"

namespace verbcheck::exec {

// Both ends report failure as the errno that a verbs call would give.
[[noreturn]] void fail(int error, const std::string& what = {});

// Passes on the result of a system call, unless it is a failure.
template <class Result>
Result checked(Result result, const char* what) {
  if (result < 0) fail(errno, what);
  return result;
}

using files::Descriptor;

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};
Pipe open_pipe();

// Zeroed memory without a name: it is reached only through descriptors, and goes with the last of them.
Descriptor shareable_memory(std::size_t size);

// std::atomic's own have no time limit, and do not work between processes. The wait may end early.
void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t seen, std::chrono::nanoseconds limit);
void wake_all(const std::atomic<std::uint32_t>& word);

class Mapping {
 public:
  Mapping() = default;
  explicit Mapping(const Descriptor& memory);

  std::byte* data() const { return start_.get(); }
  std::size_t size() const { return start_.get_deleter().size; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::byte* start) const;
  };
  std::unique_ptr<std::byte, Unmap> start_;
};

}  // namespace verbcheck::exec
