#include "verbcheck/model/host/store_queue.hpp"

namespace verbcheck::model {

bool StoreQueue::has_cached_stores() const {
  return std::any_of(stores_.begin(), stores_.end(),
                     [](const QueuedStore& store) { return !store.write_combining; });
}

bool StoreQueue::may_leave(std::size_t index, CpuModel cpu) const {
  const QueuedStore& store = stores_[index];
  const bool keeps_order = !store.write_combining && (cpu == CpuModel::x86 || store.release);
  return std::none_of(stores_.begin(), &store, [&](const QueuedStore& earlier) {
    return earlier.extent.overlaps(store.extent) || (keeps_order && !earlier.write_combining);
  });
}

QueuedStore StoreQueue::take(std::size_t index, ByteCount size) {
  QueuedStore taken = stores_[index];
  taken.extent.span.end = taken.extent.span.begin + size;
  stores_[index].extent.span.begin += size;
  if (stores_[index].extent.span.empty()) stores_.erase(index);
  return taken;
}

bool StoreQueue::overlaps(const Extent& extent) const {
  return std::any_of(stores_.begin(), stores_.end(),
                     [&](const QueuedStore& store) { return store.extent.overlaps(extent); });
}

void StoreQueue::forward(const Extent& extent, Bytes& bytes) const {
  for (const QueuedStore& store : stores_) {
    if (store.extent.overlaps(extent)) bytes.paint(store.extent.span & extent.span, store.word);
  }
}

void StoreQueue::describe(Fingerprint& print) const {
  print.add(stores_.size());
  for (const auto& [extent, word, release, write_combining] : stores_) {
    print.add(index_of(extent.pages) << 2 | index_of(release) << 1 | index_of(write_combining),
              extent.span.begin, extent.span.end, word);
  }
}

}  // namespace verbcheck::model
