#pragma once

#include <sys/types.h>

#include "verbcheck/model/device/memory.hpp"
#include "verbcheck/model/ibverbs/wire/board.hpp"

namespace verbcheck::ibverbs {

constexpr BufferId buffer_of(NodeId context) { return id_at<BufferId>(index_of(context)); }
inline constexpr BufferId inline_buffer{0xffffffff};

// The address spaces of the processes. A buffer is one of them, and an offset is an address.
class ProcessMemory : public model::Memory {
 public:
  // Thrown, before the device has changed anything, on reading from a process that has exited or runs another
  // program. Stores to one are just lost.
  struct Gone {
    NodeId context{};
  };

  explicit ProcessMemory(Board& board) : board_(board) {}

  void attach(pid_t process, Descriptor file) { spaces_.push_back({process, std::move(file)}); }
  void detach(NodeId context) { spaces_[index_of(context)].file = Descriptor(); }

  // model::Bytes is made for patterns, and would be slow for real data. So the bytes of the request that the
  // device is about to work on stay in `payload`. Atomics, whose words the device must see, pass null.
  void carry_in(std::vector<std::byte>* payload, bool is_fetch) {
    payload_ = payload;
    is_fetch_ = is_fetch;
    met_unmapped_ = false;
  }
  // Whether, since then, registered memory has turned out to be no longer mapped.
  bool met_unmapped() const { return met_unmapped_; }

  // Small sources tend to be neighbours, so one read of a page serves all the fetches up to this call. It
  // must come after each post, each wait, and each result, which a fenced request may take as its source.
  void forget_page() { page_ = {}; }

  void store(const model::Extent& to, std::span<const std::byte> bytes);

  // Whether the device itself may have stored there, since Board::stores had that value.
  bool may_have_stored(NodeId context, model::Span span, std::uint64_t since) const;

  model::Extent locate(Address at, ByteCount size) const override;
  MemoryKind kind(BufferId) const override { return MemoryKind::host; }
  void read(const model::Extent& from, model::Bytes& into, ByteCount into_offset) const override;
  void write(const model::Extent& to, const model::Bytes& from, ByteCount from_offset) override;

 private:
  struct Space {
    pid_t process = 0;
    Descriptor file;
  };
  struct Store {
    pid_t process = 0;
    model::Span span;
  };

  void load(const model::Extent& from, std::span<std::byte> bytes) const;
  void fetch(const model::Extent& from, std::span<std::byte> bytes) const;
  bool advance(ssize_t result, ByteCount& done) const;

  Board& board_;
  std::vector<Space> spaces_;  // By context.
  std::vector<Store> recent_stores_ = std::vector<Store>(1 << 16);
  std::vector<std::byte>* payload_ = nullptr;
  bool is_fetch_ = false;
  mutable bool met_unmapped_ = false;
  mutable model::Extent page_;
  mutable std::array<std::byte, page_size> page_bytes_{};
};

}  // namespace verbcheck::ibverbs
