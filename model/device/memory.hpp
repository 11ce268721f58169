#pragma once

#include "model/device/bytes.hpp"
#include "transport/resources.hpp"

namespace verbcheck::model {

struct Extent {
  PagesId pages{};
  Span span;

  bool overlaps(const Extent& other) const { return pages == other.pages && span.overlaps(other.span); }
  bool operator==(const Extent&) const = default;
};

// The device's only way to bytes: sparse and copyable in the simulator, a process's own under `exec`.
class Memory {
 public:
  virtual ~Memory() = default;

  // Where the CPU finds these bytes now. Throws an out-of-bounds Violation.
  virtual Extent locate(Address at, ByteCount size) const = 0;
  virtual MemoryKind kind(BufferId buffer) const = 0;

  virtual void read(const Extent& from, Bytes& into, ByteCount into_offset) const = 0;
  virtual void write(const Extent& to, const Bytes& from, ByteCount from_offset) = 0;

 protected:
  Memory() = default;
  Memory(const Memory&) = default;
  Memory& operator=(const Memory&) = default;
};

}  // namespace verbcheck::model
