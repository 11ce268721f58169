#include "model/host/cpu.hpp"

namespace verbcheck::model {

Bytes Cpu::view(const HostMemory& memory, const Extent& extent, std::size_t missed) const {
  Bytes bytes;
  memory.read(extent, bytes, extent.span.begin);
  if (arm) arm->stale.undo({&extent, 1}, missed, extent, bytes);
  queue.forward(extent, bytes);
  return bytes;
}

Bytes Cpu::gather(const HostMemory& memory, std::span<const Extent> extents, std::size_t missed) const {
  Bytes all;
  ByteCount size = 0;
  for (const Extent& extent : extents) {
    Bytes bytes;
    memory.read(extent, bytes, extent.span.begin);
    if (arm) arm->stale.undo(extents, missed, extent, bytes);
    queue.forward(extent, bytes);
    all.copy(bytes, extent.span, size);
    size += extent.span.size();
  }
  return all;
}

Reply Cpu::load(const HostMemory& memory, const Extent& extent, std::size_t missed) const {
  const Span span = extent.span;
  const std::uint64_t value = missed == 0 && queue.empty()
                                  ? memory.bytes(extent.pages).load(span.begin, span.size())
                                  : view(memory, extent, missed).load(span.begin, span.size());
  return {.value = static_cast<std::int64_t>(value), .bytes_done = span.size()};
}

Reply Cpu::compare(const HostMemory& memory, const Extent& extent, std::size_t missed,
                   std::uint8_t byte) const {
  const bool differs = view(memory, extent, missed).first_unlike(extent.span, repeated(byte)).has_value();
  return {.value = differs ? 0 : 1, .bytes_done = extent.span.size()};
}

void Cpu::describe(Fingerprint& print) const {
  queue.describe(print);
  print.add((barrier ? index_of(*barrier) + 1 : 0) << 5 | std::uint64_t{copy_cuts} << 3 |
            index_of(awaits_fence) << 2 | index_of(copied.empty()) << 1 | index_of(arm.has_value()));
  if (!copied.empty()) copied.describe(print);
  if (arm) arm->describe(print, queue);
}

}  // namespace verbcheck::model
