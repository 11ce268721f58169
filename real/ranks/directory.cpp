#include "real/ranks/directory.hpp"

namespace verbcheck::real {

Directory::Directory(const Layout& layout, Team& team)
    : team_(team), buffers_(layout.buffers.size()), endpoints_(layout.qps.size()), recent_regions_(4096) {}

void Directory::publish(const Message& note) {
  handle(note);
  team_.send(everyone, note);
}

bool Directory::handle(const Message& note) {
  const std::lock_guard lock(mutex_);
  if (const auto* buffer = std::get_if<msg::Buffer>(&note)) {
    buffers_.at(index_of(buffer->buffer)).address = buffer->address;
  } else if (const auto* region = std::get_if<msg::Region>(&note)) {
    const msg::Region& kept = region_notes_.try_emplace(region->key, *region).first->second;
    if (kept.current) buffers_.at(index_of(kept.buffer)).current = &kept;
  } else if (const auto* endpoint = std::get_if<msg::Endpoint>(&note)) {
    endpoints_.at(index_of(endpoint->qp)) =
        endpoint->exists ? &endpoint_notes_.emplace_back(*endpoint) : nullptr;
  } else {
    return false;
  }
  ++version_;
  return true;
}

void Directory::clear() {
  const std::lock_guard lock(mutex_);
  for (BufferEntry& buffer : buffers_) {
    buffer.address = 0;
    buffer.current = nullptr;
  }
  for (auto& endpoint : endpoints_) endpoint = nullptr;
  for (auto& region : recent_regions_) region.store(nullptr, std::memory_order_relaxed);
  region_notes_.clear();
  endpoint_notes_.clear();
  ++version_;
}

[[gnu::noinline]] const msg::Region* Directory::find(Key key) const {
  std::atomic<const msg::Region*>& recent = recent_regions_[index_of(key) % recent_regions_.size()];
  if (const msg::Region* region = recent.load(acquire); region != nullptr && region->key == key)
    return region;
  const std::lock_guard lock(mutex_);
  const auto note = region_notes_.find(key);
  if (note == region_notes_.end()) return nullptr;
  recent = &note->second;
  return &note->second;
}

const msg::Endpoint* Directory::endpoint(QpId qp) const {
  return index_of(qp) < endpoints_.size() ? endpoints_[index_of(qp)].load(acquire) : nullptr;
}

QpId Directory::datagram_source(std::uint32_t number,
                                const std::function<bool(const msg::Endpoint&)>& is_at) const {
  std::optional<QpId> source;
  for (const auto& entry : endpoints_) {
    const msg::Endpoint* candidate = entry.load(acquire);
    if (candidate == nullptr || candidate->service != Service::ud || candidate->number != number) continue;
    if (!source || is_at(*candidate)) source = candidate->qp;
  }
  if (source) return *source;
  // It has been destroyed since.
  const std::lock_guard lock(mutex_);
  for (const msg::Endpoint& note : endpoint_notes_) {
    if (note.service == Service::ud && note.number == number && (!source || is_at(note))) source = note.qp;
  }
  return source.value_or(QpId{});
}

}  // namespace verbcheck::real
