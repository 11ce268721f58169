#include "real/node/memory.hpp"

#include <fmt/core.h>

#include <atomic>
#include <bit>
#include <cstring>

#include "real/node/barriers.hpp"

namespace verbcheck::real {
namespace {

// A longer access is done in parts, so that its thread can be stopped between them.
constexpr ByteCount longest_access = ByteCount{1} << 20;

// One instruction, also where the address is not aligned.
template <class Word>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  volatile Word value;
};

template <class Word>
auto* word_at(std::byte* at) {
  return reinterpret_cast<Unaligned<Word>*>(at);
}

std::uint64_t load_bytes(std::byte* at, ByteCount size) {
  switch (size) {
    case 8: return word_at<std::uint64_t>(at)->value;
    case 4: return word_at<std::uint32_t>(at)->value;
    case 2: return word_at<std::uint16_t>(at)->value;
    default: break;
  }
  std::uint64_t value = 0;
  for (ByteCount i = 0; i < size; ++i) value |= std::uint64_t{word_at<std::uint8_t>(at + i)->value} << 8 * i;
  return value;
}

void store_bytes(std::byte* at, ByteCount size, std::uint64_t value) {
  switch (size) {
    case 8: word_at<std::uint64_t>(at)->value = value; return;
    case 4: word_at<std::uint32_t>(at)->value = static_cast<std::uint32_t>(value); return;
    case 2: word_at<std::uint16_t>(at)->value = static_cast<std::uint16_t>(value); return;
    default: break;
  }
  for (ByteCount i = 0; i < size; ++i)
    word_at<std::uint8_t>(at + i)->value = static_cast<std::uint8_t>(value >> 8 * i);
}

// Calls `access(done, size)` for each piece that lies in one line, until it returns false.
bool for_each_line(ByteCount offset, ByteCount size, auto access) {
  for (ByteCount done = 0; done < size;) {
    const ByteCount piece = std::min(size - done, rest_of_line(offset + done));
    if (!access(done, piece)) return false;
    done += piece;
  }
  return true;
}

bool is_filled(std::byte* at, ByteCount size, std::uint8_t byte) {
  const std::uint64_t pattern = repeated(byte);
  std::uint64_t difference = 0;
  for (; size >= word_size; size -= word_size, at += word_size)
    difference |= load_bytes(at, word_size) ^ pattern;
  if (size > 0) difference |= load_bytes(at, size) ^ (pattern >> 8 * (word_size - size));
  acquire_barrier();
  return difference == 0;
}

}  // namespace

Memory::Memory(const Layout& layout, NodeId node)
    : layout_(layout), node_(node), buffers_(layout.buffers.size()) {}

Pages& Memory::create(BufferId buffer, const BufferSpec& spec) {
  std::unique_ptr<Pages>& pages = buffers_.at(index_of(buffer));
  if (pages) throw Violation(ViolationKind::invalid_request, "the buffer exists already");
  pages = std::make_unique<Pages>(spec);
  return *pages;
}

void Memory::restore() {
  for (const std::unique_ptr<Pages>& pages : buffers_) {
    if (pages) pages->restore();
  }
}

Pages& Memory::pages(BufferId buffer) const {
  if (index_of(buffer) < buffers_.size() && buffers_[index_of(buffer)]) return *buffers_[index_of(buffer)];
  throw Violation(ViolationKind::out_of_bounds,
                  "the address is in no buffer of " + layout_.nodes[index_of(node_)].name);
}

std::byte* Memory::locate(Address at, ByteCount size) const {
  const Pages& buffer = pages(at.buffer);
  if (fits(at.offset, size, buffer.size())) return buffer.data() + at.offset;
  throw Violation(ViolationKind::out_of_bounds,
                  fmt::format("{} bytes at offset {} leave {}.{}, which has {}", size,
                              static_cast<std::int64_t>(at.offset), layout_.nodes[index_of(node_)].name,
                              layout_.buffers[index_of(at.buffer)].name, buffer.size()));
}

// An access that leaves its buffer is a violation only once it comes to the line that does.
ByteCount Memory::reach(Address at, ByteCount size) const {
  const bool inside = fits(at.offset, size, pages(at.buffer).size());
  return std::min(size, inside ? longest_access - at.offset % line_size : rest_of_line(at.offset));
}

Reply Memory::perform(const op::Load& load) const {
  const ByteCount size = std::min({load.size, word_size, rest_of_line(load.at.offset)});
  const std::uint64_t value = load_bytes(locate(load.at, size), size);
  acquire_barrier();
  return {.value = static_cast<std::int64_t>(value), .bytes_done = size};
}

Reply Memory::perform(const op::Compare& compare) const {
  const ByteCount size = reach(compare.at, compare.size);
  return {.value = filled(compare.at, size, compare.byte) ? 1 : 0, .bytes_done = size};
}

Reply Memory::perform(const op::Store& store) const {
  const ByteCount size = reach(store.at, store.size);
  std::byte* at = locate(store.at, size);
  for_each_line(store.at.offset, size, [&](ByteCount done, ByteCount piece) {
    const std::uint64_t pattern = std::rotr(store.pattern, static_cast<int>(8 * (done % word_size)));
    release_barrier();
    for (ByteCount i = 0; i < piece; i += word_size)
      store_bytes(at + done + i, std::min(word_size, piece - i), pattern);
    return true;
  });
  if (store.order == MemoryOrder::full) full_barrier();
  return {.bytes_done = size};
}

Reply Memory::perform(const op::Copy& copy) const {
  const ByteCount size = std::min(reach(copy.from, copy.size), reach(copy.to, copy.size));
  std::byte* from = locate(copy.from, size);
  std::byte* to = locate(copy.to, size);
  // memcpy would choose its own order, and may store a byte twice.
  for_each_line(copy.to.offset, size, [&](ByteCount done, ByteCount piece) {
    release_barrier();
    for (ByteCount i = done; i < done + piece; i += word_size) {
      const ByteCount part = std::min(word_size, done + piece - i);
      store_bytes(to + i, part, load_bytes(from + i, part));
    }
    acquire_barrier();
    return true;
  });
  return {.bytes_done = size};
}

Reply Memory::perform(const op::CpuAtomic& atomic) const {
  std::byte* at = locate(atomic.at, word_size);
  if (atomic.at.offset % word_size != 0) {
    throw Violation(ViolationKind::invalid_request, "the word of an atomic must be aligned to 8 bytes");
  }
  const std::atomic_ref word(*reinterpret_cast<std::uint64_t*>(at));
  std::uint64_t old = atomic.expected;
  release_barrier();
  switch (atomic.kind) {
    case op::CpuAtomicKind::fetch_add: old = word.fetch_add(atomic.operand); break;
    case op::CpuAtomicKind::swap: old = word.exchange(atomic.operand); break;
    case op::CpuAtomicKind::compare_swap: word.compare_exchange_strong(old, atomic.operand); break;
  }
  acquire_barrier();
  return {.value = static_cast<std::int64_t>(old), .bytes_done = word_size};
}

std::uint64_t Memory::load(Address at, ByteCount size) const {
  return load_bytes(locate(at, size), std::min(size, word_size));
}

bool Memory::filled(Address at, ByteCount size, std::uint8_t byte) const {
  std::byte* start = locate(at, size);
  return for_each_line(at.offset, size,
                       [&](ByteCount done, ByteCount piece) { return is_filled(start + done, piece, byte); });
}

}  // namespace verbcheck::real
