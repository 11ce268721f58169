// What the machine does for threads whose loads can be stale: it tells them of each store, and makes their
// promises.
#include "model/host/cpu_step.hpp"

namespace verbcheck::model {
namespace {

// The memory as a post sees it, which has loaded its inline data already.
class InlineData final : public Memory {
 public:
  InlineData(const HostMemory& memory, std::span<const Extent> sources, const Bytes& loaded)
      : memory_(memory), sources_(sources), loaded_(loaded) {}

  Extent locate(Address at, ByteCount size) const override { return memory_.locate(at, size); }
  MemoryKind kind(BufferId buffer) const override { return memory_.kind(buffer); }
  void write(const Extent&, const Bytes&, ByteCount) override {
    throw std::logic_error("a post stores nothing");
  }

  void read(const Extent& from, Bytes& into, ByteCount into_offset) const override {
    ByteCount offset = 0;
    for (const Extent& source : sources_) {
      if (source == from) return into.copy(loaded_, {offset, offset + from.span.size()}, into_offset);
      offset += source.span.size();
    }
  }

 private:
  const HostMemory& memory_;
  std::span<const Extent> sources_;
  const Bytes& loaded_;
};

bool reserves_ahead(const Cpu& cpu) { return std::ranges::any_of(cpu.promises(), &Promise::only_loads); }

bool overlaps_any(const std::vector<MayAccess::Range>& ranges, BufferId buffer, Span span) {
  return std::ranges::any_of(ranges, [&](const MayAccess::Range& range) {
    return range.buffer == buffer && span.overlaps({range.begin, range.end});
  });
}

}  // namespace

void Machine::retire(ThreadId thread) {
  if (!is_weak(thread)) return;
  cpus_[index_of(thread)].arm.reset();
  if (--weak_count_ > 0) return;
  memory_.keep_journal(false);
  entries_.clear();
}

bool Machine::is_speculating() const {
  const auto speculates = [](const Cpu& cpu) {
    return cpu.weak() != nullptr && cpu.weak()->is_speculating();
  };
  return has_weak_threads() && std::ranges::any_of(cpus_, speculates);
}

void Machine::use_first_release_rules() {
  device_.use_first_release_rules();
  for (Cpu& cpu : cpus_) {
    if (ArmOrder* order = cpu.weak()) order->forgo_load_order();
  }
}

void Machine::see_everything(ThreadId thread) {
  if (ArmOrder* order = cpus_[index_of(thread)].weak()) order->fence_loads_at(now_);
}

void Machine::publish_stores() {
  for (const HostMemory::Overwrite& store : memory_.take_journal()) {
    ++now_;
    for (std::size_t i = 0; i < cpus_.size(); ++i) {
      ArmOrder* order = cpus_[i].weak();
      if (order != nullptr && (!store.node || *store.node == node_of(id_at<ThreadId>(i))))
        order->stale.overwritten(store.extent, store.before, store.after, now_);
    }
  }
}

// It is not known which entries a reset has removed. Those that remain get the oldest moments, which order
// the least.
void Machine::date_entries() {
  for (std::size_t i = 0; i < device_.cqs().size(); ++i) {
    const CompletionQueue& cq = device_.cqs()[i];
    if (layout_->nodes[index_of(cq.node)].cpu != CpuModel::arm) continue;
    const auto first = std::ranges::lower_bound(entries_, id_at<CqId>(i), {}, &DatedEntry::cq);
    const auto last = std::ranges::upper_bound(entries_, id_at<CqId>(i), {}, &DatedEntry::cq);
    if (const auto dated = static_cast<std::size_t>(last - first); dated < cq.entries.size()) {
      entries_.insert(last, cq.entries.size() - dated, {id_at<CqId>(i), now_});
    } else {
      entries_.erase(first + static_cast<std::ptrdiff_t>(cq.entries.size()), last);
    }
  }
}

void Machine::redate_entries(CqId cq) {
  for (DatedEntry& entry : entries_) {
    if (entry.cq == cq) entry.added = now_;
  }
}

// Providers put an acquire fence behind each entry that they find. The load of the entry may have been made
// as soon as the entry was there.
void Machine::acquire_entry(ThreadId thread, CqId cq) {
  const auto dated = std::ranges::lower_bound(entries_, cq, {}, &DatedEntry::cq);
  if (dated == entries_.end() || dated->cq != cq) return;
  const Moment added = dated->added;
  entries_.erase(dated);
  if (ArmOrder* order = cpus_[index_of(thread)].weak()) order->fence_loads_at(added);
}

void Machine::forget_unused_values(ThreadId thread, const MayAccess& may_access) {
  ArmOrder* order = cpus_[index_of(thread)].weak();
  if (order == nullptr) return;
  const auto is_in = [&](const std::vector<MayAccess::Range>& ranges, const Extent& extent) {
    return may_access.anything || overlaps_any(ranges, memory_.buffer_of(extent.pages), extent.span);
  };
  const auto may_load = [&](const Extent& extent) {
    return may_access.may_load(memory_.buffer_of(extent.pages), extent.span.begin, extent.span.end);
  };
  order->stale.keep_only(may_load, [&](const Extent& extent) {
    return is_in(may_access.loads, extent) && is_in(may_access.stores, extent);
  });
  order->stale.forget_origins(MomentRanks(*order));
}

// Until the thread gets to its atomic, it may have to store anywhere. So no other may reserve a word.
bool Machine::may_reserve_ahead(ThreadId thread) const {
  return !any_other(thread, [](const Cpu& other) {
    return reserves_ahead(other) || std::ranges::any_of(other.queue.stores(), &QueuedStore::is_atomic);
  });
}

// A split atomic reserves its word. This refuses a split after which two threads could wait for each other.
bool Machine::may_split(const ThreadStep& step, const Operation& operation) const {
  const Cpu& own = cpu(step.thread);
  if (const auto* store = std::get_if<op::Store>(&operation))
    return store->order == MemoryOrder::full && !own.awaits_fence && own.queue.has_cached_stores();
  const auto* atomic = std::get_if<op::CpuAtomic>(&operation);
  const std::optional<Extent> word = atomic != nullptr ? reach(atomic->at, word_size, true) : std::nullopt;
  if (!word || (acquires(atomic->order) && own.weak()->releases_done(own.queue) == not_yet)) return false;
  if (!updated(*atomic, own.load(memory_, *word, step.choice).value)) return true;
  const auto is_held_up = [&](const QueuedStore& store) {
    return is_reserved(store.extent, step.thread) || (store.write_combining && store.extent.overlaps(*word));
  };
  return step.choice == 0 && atomic->order != MemoryOrder::full && !is_reserved(*word, step.thread) &&
         std::ranges::none_of(own.queue.stores(), is_held_up) && !any_other(step.thread, reserves_ahead);
}

Reply Machine::post_weakly(const ThreadStep& step, const Operation& post, Site site, Tracking& tracking) {
  Cpu& own = cpus_[index_of(step.thread)];
  const Extents sources = loaded_by(step, post);
  const Bytes loaded = CpuStep(*this, own, step, tracking).begin_post(sources);
  own.weak()->note_visible(now_, false);
  return this->post(step.thread, post, site, InlineData(memory_, sources, loaded));
}

void Machine::promise(ThreadId thread, Promise promise, const std::vector<CqId>& empty_cqs) {
  ArmOrder& order = *cpus_[index_of(thread)].weak();
  if (promise.is_speculative) order.speculate();
  const Extent& target = promise.target;
  if (!target.span.empty()) check_not_in_use(thread, target);
  if (promise.only_loads) {
    ++now_;
  } else if (const auto* store = std::get_if<op::Store>(&promise.operation)) {
    memory_.paint(target, aligned_word(store->pattern, target.span.begin));
  } else if (const auto* atomic = std::get_if<op::CpuAtomic>(&promise.operation)) {
    memory_.paint(target, updated(*atomic, promise.reply.value).value_or(0));
  } else if (std::holds_alternative<op::Copy>(promise.operation)) {
    memory_.write(target, promise.loaded, 0);
  } else {
    const Extents sources = loaded_by({thread}, promise.operation);
    promise.reply =
        post(thread, promise.operation, promise.site, InlineData(memory_, sources, promise.loaded));
    ++now_;
  }
  publish_stores();
  promise.made = now_;
  order.add(std::move(promise));
  order.empty_cqs = empty_cqs;
}

void Machine::describe_entries(Fingerprint& print) const {
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    const ArmOrder* order = cpus_[i].weak();
    if (order == nullptr) continue;
    for (const auto& [cq, added] : entries_) {
      if (device_.cqs()[index_of(cq)].node == node_of(id_at<ThreadId>(i)))
        print.add(MomentRanks(*order).for_loads(added));
    }
  }
}

}  // namespace verbcheck::model
