#pragma once

#include <cstddef>

#include "transport/resources.hpp"

namespace verbcheck::real {

// A buffer, on pages of its own.
class Pages {
 public:
  explicit Pages(const BufferSpec& spec);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::byte* data() const { return data_; }
  std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(data_); }
  ByteCount size() const { return spec_.size; }

  void restore();  // What it held at the start.
  void remap();    // Registrations keep the old pages.

 private:
  std::byte* map(std::byte* at) const;
  ByteCount mapped_size() const { return spec_.size == 0 ? 1 : spec_.size; }

  BufferSpec spec_;
  std::byte* data_;
};

}  // namespace verbcheck::real
