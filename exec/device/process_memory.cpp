#include "exec/device/process_memory.hpp"

#include "exec/wire/socket.hpp"

namespace verbcheck::exec {
namespace {

using model::Extent;

// Calls `visit(the extent's part in one page, its offset in the extent)`.
template <class Visit>
void for_each_page(const Extent& extent, Visit visit) {
  for (ByteCount start = whole_pages(extent.span).begin; start < extent.span.end; start += page_size) {
    const model::Span part = model::Span{start, start + page_size} & extent.span;
    visit(Extent{extent.pages, part}, part.begin - extent.span.begin);
  }
}

}  // namespace

void ProcessMemory::detach(NodeId context) {
  stores_.flush();
  spaces_[index_of(context)].close();
}

Extent ProcessMemory::locate(Address at, ByteCount size) const {
  return {id_at<model::PagesId>(index_of(at.buffer)), {at.offset, at.offset + size}};
}

OldPages* ProcessMemory::old_pages_at(ByteCount offset) const {
  for (const Diversion& diversion : diversions_) {
    if (diversion.part.overlaps({offset, offset + 1})) return diversion.pages;
  }
  return nullptr;
}

void ProcessMemory::load(const Extent& from, std::span<std::byte> bytes) const {
  stores_.flush();
  const AddressSpace::Outcome outcome = spaces_[index_of(from.pages)].load(from.span.begin, bytes);
  if (outcome == AddressSpace::Outcome::gone) throw Gone{id_at<NodeId>(index_of(from.pages))};
  met_unmapped_ |= outcome == AddressSpace::Outcome::unmapped;
}

void ProcessMemory::fetch(const Extent& from, std::span<std::byte> bytes) const {
  const ByteCount start = from.span.begin / page_size * page_size;
  const Extent page{from.pages, {start, start + page_size}};
  if (!page.span.contains(from.span)) return load(from, bytes);
  if (page != page_) {
    page_ = {};
    load(page, page_bytes_);
    if (met_unmapped_) return;
    page_ = page;
  }
  std::copy_n(&page_bytes_[from.span.begin - start], bytes.size(), bytes.begin());
}

void ProcessMemory::store(const Extent& to, std::span<const std::byte> bytes) {
  stores_.add(spaces_[index_of(to.pages)], to.span.begin, bytes, poster_);
  note_change(id_at<NodeId>(index_of(to.pages)));
}

void ProcessMemory::note_change(NodeId context) {
  ++changes_;
  if (is_changed_[index_of(context)]) return;
  is_changed_[index_of(context)] = true;
  changed_.push_back(context);
}

std::vector<NodeId> ProcessMemory::take_changed() {
  for (const NodeId context : changed_) is_changed_[index_of(context)] = false;
  return std::exchange(changed_, {});
}

void ProcessMemory::read(const Extent& from, model::Bytes& into, ByteCount into_offset) const {
  if (index_of(from.pages) == index_of(inline_buffer)) return;  // It came with the post.
  std::uint64_t word = 0;
  const std::span<std::byte> bytes = payload_ == nullptr
                                         ? writable_bytes_of(word)
                                         : std::span(*payload_).subspan(into_offset, from.span.size());
  if (OldPages* old = old_pages_at(into_offset)) {
    for_each_page(from, [&](const Extent& part, ByteCount offset) {
      const std::span kept = old->rest_of_page(part.span.begin);
      if (kept.empty()) return load(part, bytes.subspan(offset, part.span.size()));
      std::copy_n(kept.begin(), part.span.size(), &bytes[offset]);
    });
  } else {
    is_fetch_ ? fetch(from, bytes) : load(from, bytes);
  }
  if (payload_ == nullptr) into.paint({into_offset, into_offset + word_size}, word);
}

void ProcessMemory::write(const Extent& to, const model::Bytes& from, ByteCount from_offset) {
  if (drops_writes_) return;
  const std::uint64_t word = payload_ == nullptr ? from.load(from_offset, to.span.size()) : 0;
  const Payload bytes =
      (payload_ == nullptr ? bytes_of(word) : Payload(*payload_).subspan(from_offset)).first(to.span.size());
  OldPages* old = old_pages_at(from_offset);
  if (old == nullptr) return store(to, bytes);
  for_each_page(to, [&](const Extent& part, ByteCount offset) {
    const std::span kept = old->rest_of_page(part.span.begin);
    if (kept.empty()) return store(part, bytes.subspan(offset, part.span.size()));
    std::copy_n(&bytes[offset], part.span.size(), kept.begin());
  });
}

}  // namespace verbcheck::exec
