#include "verbcheck/model/ibverbs/server/process_memory.hpp"

#include <sys/uio.h>

#include "verbcheck/model/ibverbs/wire/socket.hpp"

namespace verbcheck::ibverbs {

using model::Extent;

Extent ProcessMemory::locate(Address at, ByteCount size) const {
  return {id_at<model::PagesId>(index_of(at.buffer)), {at.offset, at.offset + size}};
}

bool ProcessMemory::advance(ssize_t result, ByteCount& done) const {
  if (result > 0) done += result;
  met_unmapped_ |= result < 0;
  return result > 0;
}

void ProcessMemory::load(const Extent& from, std::span<std::byte> bytes) const {
  const int file = spaces_[index_of(from.pages)].file.get();
  for (ByteCount done = 0; done < bytes.size();) {
    const ssize_t result =
        pread(file, &bytes[done], bytes.size() - done, static_cast<off_t>(from.span.begin + done));
    if (result == 0) throw Gone{id_at<NodeId>(index_of(from.pages))};
    if (!advance(result, done)) return;
  }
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

// The kernel copies in no set order. Programs poll the end of a message, so the last word goes by itself.
void ProcessMemory::store(const Extent& to, std::span<const std::byte> bytes) {
  const Space& space = spaces_[index_of(to.pages)];
  auto* data = const_cast<std::byte*>(bytes.data());
  const ByteCount last_word =
      std::max(to.span.begin, (to.span.end - 1) / word_size * word_size) - to.span.begin;
  for (ByteCount done = 0; done < bytes.size();) {
    const ByteCount cut = std::max(done, last_word);
    const std::array parts{iovec{data + done, cut - done}, iovec{data + cut, bytes.size() - cut}};
    const int skipped = cut == done ? 1 : 0;
    const auto address = static_cast<off_t>(to.span.begin + done);
    if (!advance(pwritev(space.file.get(), &parts[skipped], 2 - skipped, address), done)) break;
  }
  const std::uint64_t number = board_.stores.load(std::memory_order_relaxed);
  recent_stores_[number % recent_stores_.size()] = {space.process, to.span};
  board_.stores.store(number + 1, std::memory_order_release);
}

bool ProcessMemory::may_have_stored(NodeId context, model::Span span, std::uint64_t since) const {
  const std::uint64_t end = board_.stores.load();
  if (end - since > recent_stores_.size()) return true;
  for (std::uint64_t number = since; number < end; ++number) {
    const Store& store = recent_stores_[number % recent_stores_.size()];
    if (store.process == spaces_[index_of(context)].process && store.span.overlaps(span)) return true;
  }
  return false;
}

void ProcessMemory::read(const Extent& from, model::Bytes& into, ByteCount into_offset) const {
  if (index_of(from.pages) == index_of(inline_buffer)) return;  // It came with the post.
  if (payload_ != nullptr) {
    const std::span bytes = std::span(*payload_).subspan(into_offset, from.span.size());
    return is_fetch_ ? fetch(from, bytes) : load(from, bytes);
  }
  std::uint64_t word = 0;
  load(from, writable_bytes_of(word));
  into.paint({into_offset, into_offset + word_size}, word);
}

void ProcessMemory::write(const Extent& to, const model::Bytes& from, ByteCount from_offset) {
  if (payload_ != nullptr) return store(to, std::span(*payload_).subspan(from_offset, to.span.size()));
  const std::uint64_t word = from.load(from_offset, to.span.size());
  store(to, bytes_of(word).first(to.span.size()));
}

}  // namespace verbcheck::ibverbs
