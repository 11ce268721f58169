// Counts calls of operator new, by replacing it. Only one file of a program may include this.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <new>

namespace verbcheck::tests {
inline thread_local std::uint64_t allocations_of_this_thread = 0;
}

// NOLINTBEGIN(misc-definitions-in-headers): replacements may not be inline.
void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++verbcheck::tests::allocations_of_this_thread;
  return std::malloc(size);
}
void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }
// NOLINTEND(misc-definitions-in-headers)
