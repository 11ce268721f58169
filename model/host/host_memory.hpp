// The memory of all simulated nodes.
#pragma once

#include <utility>
#include <vector>

#include "model/device/memory.hpp"
#include "transport/layout.hpp"

namespace verbcheck::model {

class HostMemory final : public Memory {
 public:
  // `layout` must outlive the memory and its copies.
  explicit HostMemory(const Layout& layout);

  void create(BufferId buffer, const BufferSpec& spec);
  void remap(BufferId buffer);

  Extent locate(Address at, ByteCount size) const override;
  MemoryKind kind(BufferId buffer) const override { return buffers_[index_of(buffer)].kind; }
  void read(const Extent& from, Bytes& into, ByteCount into_offset) const override;
  void write(const Extent& to, const Bytes& from, ByteCount from_offset) override;
  void paint(const Extent& to, std::uint64_t word);

  // All of the buffer; empty if it does not exist.
  Extent whole(BufferId buffer) const {
    if (index_of(buffer) >= buffers_.size()) return {};
    return {buffers_[index_of(buffer)].pages, {0, buffers_[index_of(buffer)].size}};
  }
  bool is_window(BufferId buffer) const { return buffers_[index_of(buffer)].is_window; }
  const Bytes& bytes(PagesId pages) const { return pages_[index_of(pages)].bytes; }
  BufferId buffer_of(PagesId pages) const { return pages_[index_of(pages)].buffer; }

  // A store, for the CPUs that may still load what it overwrote. The bytes are at their own offsets.
  struct Overwrite {
    std::optional<NodeId> node;  // Unset if all nodes can load them.
    Extent extent;
    Bytes before;
    Bytes after;
  };
  void keep_journal(bool keeps) {
    keeps_journal_ = keeps;
    journal_.clear();
  }
  std::vector<Overwrite> take_journal() { return std::exchange(journal_, {}); }

  void describe(Fingerprint& print) const;

 private:
  struct Buffer {
    PagesId pages{};
    MemoryKind kind = MemoryKind::host;
    ByteCount size = 0;
    bool is_window = false;
  };
  struct Pages {
    BufferId buffer{};
    Bytes bytes;
  };

  template <class Change>
  void change(const Extent& extent, const Change& apply);
  template <class Change>
  void change_in_journal(const Extent& extent, const Change& apply);

  const Layout* layout_;
  std::vector<Buffer> buffers_;
  std::vector<Pages> pages_;
  bool keeps_journal_ = false;
  std::vector<Overwrite> journal_;
};

}  // namespace verbcheck::model
