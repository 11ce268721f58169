// One node's buffers, and its CPUs' access to them. A NIC stores into them unseen by the compiler, so every
// access here is made exactly once, in order, and a line at a time upwards. Every load acquires and every
// store releases, which gives x86's order on any CPU.
#pragma once

#include <memory>

#include "real/device/pages.hpp"
#include "transport/layout.hpp"

namespace verbcheck::real {

class Memory {
 public:
  Memory(const Layout& layout, NodeId node);

  Pages& create(BufferId buffer, const BufferSpec& spec);
  void restore();

  // These and all below throw an out-of-bounds Violation.
  Pages& pages(BufferId buffer) const;
  std::byte* locate(Address at, ByteCount size) const;

  Reply perform(const op::Load& load) const;
  Reply perform(const op::Compare& compare) const;
  Reply perform(const op::Store& store) const;
  Reply perform(const op::Copy& copy) const;
  Reply perform(const op::CpuAtomic& atomic) const;

  // For the end of a run.
  std::uint64_t load(Address at, ByteCount size) const;
  bool filled(Address at, ByteCount size, std::uint8_t byte) const;

 private:
  ByteCount reach(Address at, ByteCount size) const;

  const Layout& layout_;
  NodeId node_;
  std::vector<std::unique_ptr<Pages>> buffers_;  // Null for those of other nodes.
};

}  // namespace verbcheck::real
