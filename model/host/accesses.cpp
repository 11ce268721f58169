// The bytes that steps and events touch, and the CPU's accesses that others can see.
#include <fmt/core.h>

#include "model/host/cpu_step.hpp"

namespace verbcheck::model {

std::optional<Extent> Machine::reach(Address at, ByteCount size, bool all_lines) const {
  const Extent buffer = memory_.whole(at.buffer);
  if (!all_lines || !fits(at.offset, size, buffer.span.end)) size = std::min(size, rest_of_line(at.offset));
  if (index_of(at.buffer) >= layout_->buffers.size() || !fits(at.offset, size, buffer.span.end))
    return std::nullopt;
  return Extent{buffer.pages, {at.offset, at.offset + size}};
}

Extent Machine::reach_or_throw(Address at, ByteCount size, bool all_lines) const {
  const std::optional<Extent> extent = reach(at, size, all_lines);
  return extent ? *extent : memory_.locate(at, size);
}

std::optional<std::pair<Extent, Extent>> Machine::reach(const op::Copy& request,
                                                        const ThreadStep& step) const {
  const bool is_part = !step.part.empty();
  const auto side = [&](Address at) {
    return is_part ? reach({at.buffer, at.offset + step.part.begin}, step.part.size(), true)
                   : reach(at, request.size, step.all_lines);
  };
  std::optional<Extent> to = side(request.to);
  std::optional<Extent> from = side(request.from);
  if (!to || !from) return std::nullopt;
  const ByteCount size = std::min(to->span.size(), from->span.size());
  to->span.end = to->span.begin + size;
  from->span.end = from->span.begin + size;
  return std::pair{*to, *from};
}

Machine::Extents Machine::loaded_by(const ThreadStep& step, const Operation& operation) const {
  Extents extents;
  const auto add = [&](Address at, ByteCount size, bool all_lines) {
    if (const std::optional<Extent> extent = reach(at, size, all_lines)) extents.push_back(*extent);
  };
  std::visit(Overloaded{
                 [&](const op::Load& load) { add(load.at, load.size, step.all_lines); },
                 [&](const op::Compare& compare) { add(compare.at, compare.size, step.all_lines); },
                 [&](const op::CpuAtomic& atomic) { add(atomic.at, word_size, true); },
                 [&](const op::Copy& copy) {
                   if (const auto sides = reach(copy, step)) extents.push_back(sides->second);
                 },
                 [](const op::Store&) {},
                 [](const op::NoAccess auto&) {},
             },
             operation);
  for (const SendRequest& request : requests_of(operation)) {
    if (!request.is_inline()) continue;
    for (const Segment& segment : request.local) add(segment.at, segment.size, true);
  }
  return extents;
}

Machine::Touched Machine::touched_by(const Event& event) const {
  if (event.kind == EventKind::reach_gpu) return {{device_.gpu_stores()[event.item].extent}, true};
  if (event.kind == EventKind::place_deferred) return {{device_.deferred_store(event).target.extent}, true};
  if (event.kind == EventKind::drain_store) {
    const Extent& whole = cpus_[event.owner].queue.stores()[event.item].extent;
    return {{{whole.pages, {whole.span.begin + event.bytes.begin, whole.span.begin + event.bytes.end}}},
            true};
  }
  Touched touched;
  if (!concerns_request(event.kind)) return touched;
  const Request& request = device_.qps()[event.owner].requests[event.item];
  const Span bytes = event.bytes.empty() ? Span{0, request.size} : event.bytes;
  const auto add_targets = [&] {
    for_each_target(request, bytes,
                    [&](const Target&, const Extent& extent, Span) { touched.extents.push_back(extent); });
  };
  const auto add_local = [&] {
    for_each_local(request.work.local, bytes, [&](const Segment& segment, ByteCount offset, Span part) {
      if (const Region* region = device_.regions().find(segment.key))
        touched.extents.push_back(region->extent(segment.at.offset + offset, part.size()));
      return true;
    });
  };
  switch (event.kind) {
    case EventKind::result: touched.stores = true; [[fallthrough]];
    case EventKind::fetch: add_local(); break;
    case EventKind::place:
    case EventKind::place_again:
    case EventKind::atomic_store: touched.stores = true; [[fallthrough]];
    case EventKind::sample:
    case EventKind::atomic_read: add_targets(); break;
    default: break;
  }
  return touched;
}

bool Machine::is_reserved(const Extent& extent, std::optional<ThreadId> except) const {
  const auto is_in_queue = [&](const QueuedStore& store) {
    return store.is_atomic && store.extent.overlaps(extent);
  };
  const auto is_promised = [&](const Promise& promise) {
    return promise.only_loads && promise.target.overlaps(extent);
  };
  return has_arm_ && any_other(except, [&](const Cpu& other) {
           return std::ranges::any_of(other.queue.stores(), is_in_queue) ||
                  std::ranges::any_of(other.promises(), is_promised);
         });
}

bool Machine::is_reserved(const Event& event) const {
  if (!has_arm_) return false;
  const Touched touched = touched_by(event);
  const auto own =
      event.kind == EventKind::drain_store ? std::optional{id_at<ThreadId>(event.owner)} : std::nullopt;
  return touched.stores &&
         std::ranges::any_of(touched.extents, [&](const Extent& extent) { return is_reserved(extent, own); });
}

void Machine::check_not_in_use(ThreadId thread, const Extent& extent) const {
  if (layout_->allowed.has(ViolationKind::buffer_in_use)) return;
  const ObjectInfo& buffer = layout_->buffers[index_of(memory_.buffer_of(extent.pages))];
  const Request* request = device_.still_reading(buffer.node, extent);
  if (request == nullptr) return;
  const char* const why = request->pending.has(Stage::refetch)
                              ? "must read again, its acknowledgement being lost"
                              : "has not yet read";
  throw Violation(ViolationKind::buffer_in_use,
                  fmt::format("{} stores to {}[{}..{}), the source of a {} that the NIC {}",
                              layout_->threads[index_of(thread)].name, buffer.name, extent.span.begin,
                              extent.span.end, name_of(request->work.opcode), why));
}

Reply Machine::store(const ThreadStep& step, const op::Store& request, Tracking& tracking) {
  Cpu& cpu = cpus_[index_of(step.thread)];
  if (std::exchange(cpu.awaits_fence, false)) {
    fence_fully(step.thread);
    return {.bytes_done = request.size};
  }
  const bool is_split = step.manner == Manner::split;
  const Extent extent = reach_or_throw(request.at, request.size, step.all_lines || is_split);
  check_not_in_use(step.thread, extent);
  const Reply reply = CpuStep(*this, cpu, step, tracking).store(request, extent);
  if (request.order != MemoryOrder::full || is_split) return reply;
  cpu.awaits_fence = false;
  cpu.queue.end_step();
  fence_fully(step.thread);
  return {.bytes_done = extent.span.size()};
}

Reply Machine::copy(const ThreadStep& step, const op::Copy& request, Tracking& tracking) {
  reach_or_throw(request.from, request.size, step.all_lines);
  reach_or_throw(request.to, request.size, step.all_lines);
  const auto [to, from] = reach(request, step).value_or(std::pair<Extent, Extent>{});
  check_not_in_use(step.thread, to);
  return CpuStep(*this, cpus_[index_of(step.thread)], step, tracking).copy(request, to, from);
}

Reply Machine::update(const ThreadStep& step, const op::CpuAtomic& request, Tracking& tracking) {
  const Extent word = memory_.locate(request.at, word_size);
  if (request.at.offset % word_size != 0) {
    throw Violation(ViolationKind::invalid_request, "the word of an atomic must be aligned to 8 bytes");
  }
  check_not_in_use(step.thread, word);
  if (cpu_of(step.thread) == CpuModel::x86) drain_combined_stores(step.thread);
  Cpu& cpu = cpus_[index_of(step.thread)];
  const CpuStep::Update update = CpuStep(*this, cpu, step, tracking).update(request, word);
  if (!update.store) return update.reply;
  if (step.manner == Manner::split) {
    cpu.queue.push(*update.store);
  } else {
    make_visible(step.thread, *update.store);
    if (request.order == MemoryOrder::full) see_everything(step.thread);
  }
  return update.reply;
}

// Other stores have left by now: the thread was blocked until they had. Write-combined ones need not leave by
// themselves, so the fence takes them out.
void Machine::fence_fully(ThreadId thread) {
  const StoreQueue& queue = store_queue(thread);
  while (!queue.empty()) drain(thread, 0, {0, queue.stores().front().extent.span.size()});
  see_everything(thread);
}

void Machine::drain_combined_stores(ThreadId thread) {
  const auto& stores = store_queue(thread).stores();
  for (std::size_t i = 0; i < stores.size();)
    stores[i].write_combining ? drain(thread, i, {0, stores[i].extent.span.size()}) : void(++i);
}

void Machine::drain(ThreadId thread, std::size_t index, Span bytes) {
  const QueuedStore store = cpus_[index_of(thread)].queue.take(index, bytes);
  make_visible(thread, store);
  if (store.polled != Copying::nothing) note_polled_stores(store.responder);
}

void Machine::make_visible(ThreadId thread, const QueuedStore& store) {
  memory_.paint(store.extent, store.word);
  if (weak_count_ == 0) return;
  publish_stores();
  if (ArmOrder* order = cpus_[index_of(thread)].weak()) {
    order->stale.store(store.extent, now_, store.origin);
    order->note_visible(now_, store.release);
  }
}

}  // namespace verbcheck::model
