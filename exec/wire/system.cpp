#include "exec/wire/system.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <climits>

namespace verbcheck::exec {

void fail(int error, const std::string& what) {
  throw std::system_error(error, std::generic_category(), what);
}

Pipe open_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor shareable_memory(std::size_t size) {
  Descriptor memory(checked(memfd_create("verbcheck", MFD_CLOEXEC), "memfd_create"));
  checked(fchmod(memory.get(), S_IRUSR | S_IWUSR), "fchmod");
  checked(ftruncate(memory.get(), static_cast<off_t>(size)), "ftruncate");
  return memory;
}

void await_change(const std::atomic<std::uint32_t>& word, std::uint32_t seen,
                  std::chrono::nanoseconds limit) {
  constexpr std::chrono::seconds second{1};
  const timespec timeout{limit / second, (limit % second).count()};
  if (word.load() == seen) syscall(SYS_futex, &word, FUTEX_WAIT, seen, &timeout);
}

void wake_all(const std::atomic<std::uint32_t>& word) { syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

Mapping::Mapping(const Descriptor& memory) {
  struct stat status {};
  checked(fstat(memory.get(), &status), "fstat");
  const std::size_t size = status.st_size;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
  if (start == MAP_FAILED) fail(errno, "mmap");
  start_ = {static_cast<std::byte*>(start), Unmap{size}};
}

void Mapping::Unmap::operator()(std::byte* start) const { munmap(start, size); }

}  // namespace verbcheck::exec
