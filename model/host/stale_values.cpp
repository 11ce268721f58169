#include "verbcheck/model/host/stale_values.hpp"

namespace verbcheck::model {

void StaleValues::retire(ThreadId thread) {
  std::erase_if(watchers_, [thread](const Watcher& watcher) { return watcher.thread == thread; });
  seen_all(thread);
}

void StaleValues::overwritten(NodeId node, const Extent& extent, const Bytes& before, const Bytes& after) {
  for (const Watcher& watcher : watchers_) {
    if (watcher.node != node) continue;
    // Grouped by thread, so that equal states have equal lists.
    auto at = std::find_if(values_.begin(), values_.end(),
                           [&](const OldValue& value) { return value.thread > watcher.thread; });
    before.for_each_run(extent.span, [&](Span piece, std::uint64_t word) {
      if (after.first_unlike(piece, word))
        at = values_.insert(at, {watcher.thread, {extent.pages, piece}, word}) + 1;
    });
  }
}

std::size_t StaleValues::missable(ThreadId thread, const Extent& extent) const {
  return static_cast<std::size_t>(std::count_if(values_.begin(), values_.end(), [&](const OldValue& value) {
    return value.thread == thread && value.extent.overlaps(extent);
  }));
}

std::size_t StaleValues::first_missed(ThreadId thread, const Extent& extent, std::size_t missed) const {
  std::size_t index = values_.size();
  while (missed > 0) {
    const OldValue& value = values_[--index];
    if (value.thread == thread && value.extent.overlaps(extent)) --missed;
  }
  return index;
}

void StaleValues::undo(ThreadId thread, const Extent& extent, std::size_t missed, Bytes& bytes) const {
  const std::size_t first = first_missed(thread, extent, missed);
  for (std::size_t index = values_.size(); index-- > first;) {
    const OldValue& value = values_[index];
    if (value.thread == thread && value.extent.overlaps(extent))
      bytes.paint(value.extent.span & extent.span, value.word);
  }
}

void StaleValues::seen(ThreadId thread, const Extent& extent, std::size_t missed, bool acquire) {
  if (values_.empty()) return;
  const std::size_t first = first_missed(thread, extent, missed);
  std::vector<OldValue> kept;
  for (std::size_t index = 0; index < values_.size(); ++index) {
    const OldValue& value = values_[index];
    if (index >= first || value.thread != thread || !(acquire || value.extent.overlaps(extent))) {
      kept.push_back(value);
    } else if (!acquire) {
      const Span span = value.extent.span;
      for (const Span rest : {Span{span.begin, extent.span.begin}, Span{extent.span.end, span.end}}) {
        if (!rest.empty()) kept.push_back({thread, {extent.pages, rest}, value.word});
      }
    }
  }
  values_ = std::move(kept);
}

void StaleValues::seen_all(ThreadId thread) {
  std::erase_if(values_, [thread](const OldValue& value) { return value.thread == thread; });
}

void StaleValues::describe(Fingerprint& print) const {
  print.add(values_.size());
  for (const auto& [thread, extent, word] : values_)
    print.add(thread, extent.pages, extent.span.begin, extent.span.end, word);
}

}  // namespace verbcheck::model
