#pragma once

#include <deque>

#include "exec/device/old_pages.hpp"
#include "exec/device/store_batch.hpp"
#include "model/device/memory.hpp"

namespace verbcheck::exec {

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

  explicit ProcessMemory(StoreBatch& stores) : stores_(stores) {}

  void attach(AddressSpace space) {
    spaces_.push_back(std::move(space));
    is_changed_.push_back(false);
  }
  void detach(NodeId context);
  const AddressSpace& space(NodeId context) const { return spaces_[index_of(context)]; }

  // model::Bytes is made for patterns, and would be slow for real data. So the bytes of the request that the
  // device is about to work on stay in `payload`. Atomics, whose words the device must see, pass null.
  void carry_in(std::vector<std::byte>* payload, bool is_fetch, Caller poster) {
    payload_ = payload;
    is_fetch_ = is_fetch;
    poster_ = poster;
    diversions_.clear();
    met_unmapped_ = false;
    drops_writes_ = false;
  }
  // Until the next `carry_in`, the device model's stores are dropped.
  void carry_nothing() { drops_writes_ = true; }
  // That part of the request is in a region with old pages.
  void divert(model::Span part, OldPages& pages) { diversions_.push_back({part, &pages}); }
  // Whether, since `carry_in`, a load has found registered memory to be no longer mapped.
  bool met_unmapped() const { return met_unmapped_; }

  // Small sources tend to be neighbours, so one read of a page serves all the fetches up to this call. It
  // must come after each post, each wait, and each result, which a fenced request may take as its source.
  void forget_page() { page_ = {}; }

  void store(const model::Extent& to, std::span<const std::byte> bytes);

  // A store counts as a change of its context.
  void note_change(NodeId context);
  std::uint64_t changes() const { return changes_; }
  std::vector<NodeId> take_changed();

  model::Extent locate(Address at, ByteCount size) const override;
  MemoryKind kind(BufferId) const override { return MemoryKind::host; }
  void read(const model::Extent& from, model::Bytes& into, ByteCount into_offset) const override;
  void write(const model::Extent& to, const model::Bytes& from, ByteCount from_offset) override;

 private:
  struct Diversion {
    model::Span part;
    OldPages* pages = nullptr;
  };

  OldPages* old_pages_at(ByteCount offset) const;
  void load(const model::Extent& from, std::span<std::byte> bytes) const;
  void fetch(const model::Extent& from, std::span<std::byte> bytes) const;

  StoreBatch& stores_;
  std::deque<AddressSpace> spaces_;  // By context.
  std::vector<bool> is_changed_;
  std::vector<NodeId> changed_;
  std::uint64_t changes_ = 0;
  std::vector<std::byte>* payload_ = nullptr;
  bool is_fetch_ = false;
  bool drops_writes_ = false;
  Caller poster_;
  std::vector<Diversion> diversions_;
  mutable bool met_unmapped_ = false;
  mutable model::Extent page_;
  mutable std::array<std::byte, page_size> page_bytes_{};
};

}  // namespace verbcheck::exec
