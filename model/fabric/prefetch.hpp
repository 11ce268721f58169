// With many queue pairs, the state of one has left the CPU's caches by its next turn. Asking for all of it at
// once costs one wait for memory, and not dozens.
#pragma once

#include "transport/ids.hpp"

namespace verbcheck::model::fabric {

// With no more threads or queue pairs than this, prefetching only costs time.
inline constexpr std::size_t fits_in_cache = 64;

template <class T>
[[gnu::always_inline]] inline void prefetch(const T& object) {  // GCC drops a call, which has no effect.
  const auto* bytes = reinterpret_cast<const char*>(&object);
#pragma GCC unroll 16
  for (std::size_t offset = 0; offset < sizeof(T); offset += line_size) __builtin_prefetch(bytes + offset);
  __builtin_prefetch(bytes + sizeof(T) - 1);
}

}  // namespace verbcheck::model::fabric
