#include "model/host/host_memory.hpp"

#include <fmt/core.h>

namespace verbcheck::model {

HostMemory::HostMemory(const Layout& layout) : layout_(&layout), buffers_(layout.buffers.size()) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    buffers_[i].pages = id_at<PagesId>(i);
    pages_.push_back({id_at<BufferId>(i), {}});
  }
}

void HostMemory::create(BufferId id, const BufferSpec& spec) {
  Buffer& buffer = buffers_.at(index_of(id));
  buffer.kind = spec.memory;
  buffer.size = spec.size;
  buffer.is_window = spec.is_window;
  Bytes& contents = pages_[index_of(buffer.pages)].bytes;
  contents.paint({0, spec.size}, repeated(spec.fill));
  if (spec.value) contents.paint({0, std::min(word_size, spec.size)}, *spec.value);
}

void HostMemory::remap(BufferId id) {
  buffers_.at(index_of(id)).pages = id_at<PagesId>(pages_.size());
  pages_.push_back({id, {}});
}

Extent HostMemory::locate(Address at, ByteCount size) const {
  const Extent buffer = whole(at.buffer);
  if (fits(at.offset, size, buffer.span.end)) return {buffer.pages, {at.offset, at.offset + size}};
  if (index_of(at.buffer) >= buffers_.size())
    throw Violation(ViolationKind::out_of_bounds, "the address is in no buffer");
  const ObjectInfo& info = layout_->buffers[index_of(at.buffer)];
  throw Violation(ViolationKind::out_of_bounds,
                  fmt::format("{} bytes at offset {} leave {}.{}, which has {}", size,
                              static_cast<std::int64_t>(at.offset), layout_->nodes[index_of(info.node)].name,
                              info.name, buffer.span.end));
}

void HostMemory::read(const Extent& from, Bytes& into, ByteCount into_offset) const {
  into.copy(bytes(from.pages), from.span, into_offset);
}

template <class Change>
void HostMemory::change(const Extent& extent, const Change& apply) {
  keeps_journal_ ? change_in_journal(extent, apply) : apply(pages_[index_of(extent.pages)].bytes);
}

template <class Change>
void HostMemory::change_in_journal(const Extent& extent, const Change& apply) {
  Pages& pages = pages_[index_of(extent.pages)];
  const std::size_t buffer = index_of(pages.buffer);
  Overwrite& store = journal_.emplace_back(Overwrite{
      buffers_[buffer].is_window ? std::nullopt : std::optional{layout_->buffers[buffer].node}, extent});
  read(extent, store.before, extent.span.begin);
  apply(pages.bytes);
  read(extent, store.after, extent.span.begin);
}

void HostMemory::write(const Extent& to, const Bytes& from, ByteCount from_offset) {
  change(to, [&](Bytes& contents) {
    contents.copy(from, {from_offset, from_offset + to.span.size()}, to.span.begin);
  });
}

void HostMemory::paint(const Extent& to, std::uint64_t word) {
  change(to, [&](Bytes& contents) { contents.paint(to.span, word); });
}

void HostMemory::describe(Fingerprint& print) const {
  print.add(pages_.size());
  for (std::size_t place = 0; place < buffers_.size(); ++place)
    print.add(buffers_[print.at<BufferId>(place)].size);
  for (std::size_t i = 0; i < pages_.size(); ++i) {
    if (i >= buffers_.size()) print.add(pages_[i].buffer);
    pages_[print.at<PagesId>(i)].bytes.describe(print);
  }
}

}  // namespace verbcheck::model
