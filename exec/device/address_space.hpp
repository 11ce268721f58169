// The memory of one process, as the server reaches it.
#pragma once

#include <sys/uio.h>

#include <span>
#include <vector>

#include "exec/wire/system.hpp"
#include "model/device/span_set.hpp"

namespace verbcheck::exec {

class AddressSpace {
 public:
  enum class Outcome : std::uint8_t {
    done,
    unmapped,
    gone,  // The process has exited, or runs another program.
  };

  AddressSpace() = default;
  // The files are the process's `mem` and, if it has one, its `pagemap`. See call::Open for the landmark.
  AddressSpace(pid_t process, Descriptor memory, Descriptor page_map, std::uint64_t landmark)
      : process_(process), memory_(std::move(memory)), page_map_(std::move(page_map)), landmark_(landmark) {}

  pid_t process() const { return process_; }
  void close() { *this = {process_, Descriptor(), Descriptor(), 0}; }

  Outcome load(std::uint64_t address, std::span<std::byte> bytes) const;
  Outcome store(std::uint64_t address, std::span<const std::byte> bytes) const;

  // Stores the pieces one after another, in one system call, and returns how many bytes it got through. The
  // first entry of each list is for it to fill. It may be unable to store anything.
  ByteCount store_quickly(std::span<iovec> pieces, std::span<iovec> places) const;

  bool is_mapped(std::uint64_t address) const;
  // Whether the page would outlive its mapping, in a file or in shared memory.
  bool is_backed(std::uint64_t address) const;
  // The parts of the span whose pages are neither in memory nor swapped out.
  std::vector<model::Span> absent_pages(model::Span span) const;

 private:
  std::vector<std::uint64_t> page_flags(std::uint64_t first_page, std::size_t count) const;

  pid_t process_ = 0;
  Descriptor memory_;
  Descriptor page_map_;
  std::uint64_t landmark_ = 0;
};

}  // namespace verbcheck::exec
