#include "model/host/store_queue.hpp"

namespace verbcheck::model {

std::uint8_t cuts_after(std::uint8_t cuts, Span whole, Span part) {
  for (const ByteCount edge : {part.begin, part.end}) {
    if (edge != whole.begin && edge != whole.end && edge % line_size != 0 && cuts < most_cuts) ++cuts;
  }
  return cuts;
}

bool StoreQueue::has_cached_stores() const {
  return std::any_of(stores_.begin(), stores_.end(),
                     [](const QueuedStore& store) { return !store.write_combining; });
}

bool StoreQueue::holds_back_stores() const {
  return std::any_of(stores_.begin(), stores_.end(), [](const QueuedStore& store) {
    return !store.write_combining && (!store.on_gpu || store.precedes_fence);
  });
}

bool StoreQueue::may_leave(std::size_t index, CpuModel cpu) const {
  const QueuedStore& store = stores_[index];
  bool is_sibling = true;
  for (std::size_t before = index; before-- > 0;) {
    const QueuedStore& earlier = stores_[before];
    is_sibling &= stores_[before + 1].follows_sibling;
    if (earlier.extent.overlaps(store.extent)) return false;
    if (is_sibling || store.write_combining || earlier.write_combining) continue;
    if (store.release || earlier.precedes_fence || (cpu == CpuModel::x86 && !earlier.on_gpu)) return false;
  }
  return true;
}

bool StoreQueue::awaits_siblings(std::size_t index) const {
  return is_step_open_ && std::all_of(stores_.begin() + index + 1, stores_.end(),
                                      [](const QueuedStore& store) { return store.follows_sibling; });
}

void StoreQueue::push(QueuedStore store) {
  store.follows_sibling = is_step_open_;
  store.cuts = is_step_open_ ? stores_.back().cuts : 0;
  is_step_open_ = store.grain != Grain::none;
  stores_.push_back(store);
}

void StoreQueue::fence() {
  for (QueuedStore& store : stores_) store.precedes_fence = store.on_gpu;
}

QueuedStore StoreQueue::take(std::size_t index, Span bytes) {
  QueuedStore taken = stores_[index];
  const Span whole = taken.extent.span;
  const Span part = taken.extent.span = {whole.begin + bytes.begin, whole.begin + bytes.end};
  if (taken.grain == Grain::word) set_cuts(index, cuts_after(taken.cuts, whole, part));

  if (part == whole) {
    erase(index);
  } else if (part.begin == whole.begin) {
    stores_[index].extent.span.begin = part.end;
  } else {
    QueuedStore rest = stores_[index];
    rest.extent.span.begin = part.end;
    rest.follows_sibling = true;
    stores_[index].extent.span.end = part.begin;
    if (!rest.extent.span.empty()) stores_.replace(index + 1, index + 1, &rest, 1);
  }
  return taken;
}

void StoreQueue::erase(std::size_t index) {
  if (!stores_[index].follows_sibling)
    (index + 1 < stores_.size() ? stores_[index + 1].follows_sibling : is_step_open_) = false;
  stores_.erase(index);
}

void StoreQueue::set_cuts(std::size_t index, std::uint8_t cuts) {
  if (stores_[index].cuts == cuts) return;
  while (stores_[index].follows_sibling) --index;
  do {
    stores_[index++].cuts = cuts;
  } while (index < stores_.size() && stores_[index].follows_sibling);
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
  print.add(stores_.size() << 1 | index_of(is_step_open_));
  for (const QueuedStore& store : stores_) {
    std::uint64_t traits = print.name(store.extent.pages) << 4 | index_of(store.grain) << 2 | store.cuts;
    for (const bool flag :
         {store.release, store.write_combining, store.is_atomic, store.follows_sibling, store.precedes_fence})
      traits = traits << 1 | index_of(flag);
    print.add(traits << 2 | index_of(store.polled), store.extent.span.begin, store.extent.span.end,
              store.word);
    if (store.polled != Copying::nothing) print.add(store.responder);
  }
}

}  // namespace verbcheck::model
