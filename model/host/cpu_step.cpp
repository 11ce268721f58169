#include "model/host/cpu_step.hpp"

namespace verbcheck::model {
namespace {

ByteCount size_of(std::span<const Extent> extents) {
  ByteCount size = 0;
  for (const Extent& extent : extents) size += extent.span.size();
  return size;
}

}  // namespace

std::optional<std::uint64_t> updated(const op::CpuAtomic& atomic, std::int64_t old) {
  const auto word = static_cast<std::uint64_t>(old);
  if (atomic.kind == op::CpuAtomicKind::fetch_add) return word + atomic.operand;
  if (atomic.kind == op::CpuAtomicKind::swap || word == atomic.expected) return atomic.operand;
  return std::nullopt;
}

bool is_post(const Operation& operation) {
  return std::visit([]<class T>(const T&) { return op::Post<T>; }, operation);
}

std::span<const SendRequest> requests_of(const Operation& operation) {
  if (const auto* post = std::get_if<op::PostSend>(&operation)) return {&post->request, 1};
  if (const auto* chain = std::get_if<op::PostChain>(&operation)) return chain->requests;
  return {};
}

void CpuStep::note_load(std::span<const Extent> extents, bool is_acquire, Dependency earliest) {
  if (order_ == nullptr) return;
  order_->use_address(tracking_.operands.source);
  earliest |= tracking_.operands.source | Dependency::on_load(tracking_.is_passed ? not_yet : 0);
  tracking_.reply = order_->load(extents, step_.choice, earliest, is_acquire, cpu_.queue);
}

void CpuStep::note_store(const Extent& target) {
  if (order_ == nullptr) return;
  order_->use_address(tracking_.operands.target);
  order_->issue(target);
}

Reply CpuStep::load(const op::Load& request) {
  const Extent extent = machine_.reach_or_throw(request.at, request.size, step_.all_lines);
  const Reply reply = cpu_.load(memory_, extent, step_.choice);
  note_load({&extent, 1}, request.order != MemoryOrder::relaxed);
  return reply;
}

Reply CpuStep::compare(const op::Compare& request) {
  const Extent extent = machine_.reach_or_throw(request.at, request.size, step_.all_lines);
  const Reply reply = cpu_.compare(memory_, extent, step_.choice, request.byte);
  note_load({&extent, 1}, false);
  return reply;
}

Grain CpuStep::grain_of(const op::Store& request, const Extent& extent) const {
  const bool is_unordered = machine_.cpu_of(step_.thread) == CpuModel::arm || is_on_gpu(extent);
  return is_unordered && request.order != MemoryOrder::release ? Grain::line : Grain::none;
}

Reply CpuStep::store(const op::Store& request, const Extent& extent) {
  note_store(extent);
  if (!extent.span.empty()) {
    cpu_.queue.push({.extent = extent,
                     .word = aligned_word(request.pattern, extent.span.begin),
                     .release = request.order == MemoryOrder::release,
                     .write_combining = request.write_combining,
                     .on_gpu = is_on_gpu(extent),
                     .grain = grain_of(request, extent),
                     .origin = origin_of_store()});
  }
  if (extent.span.size() == request.size) cpu_.queue.end_step();
  cpu_.awaits_fence = request.order == MemoryOrder::full;
  return {.bytes_done = cpu_.awaits_fence ? 0 : extent.span.size()};
}

Reply CpuStep::copy(const op::Copy& request, const Extent& to, const Extent& from) {
  const Bytes bytes = cpu_.view(memory_, from, step_.choice);
  note_load({&from, 1}, false);
  note_store(to);

  const ByteCount start = request.from.offset;
  const ByteCount shift = to.span.begin - from.span.begin;
  SpanSet fresh;
  fresh.add(from.span);
  for (const Span done : cpu_.copied) fresh.remove({start + done.begin, start + done.end});
  for (const Span part : fresh) {
    bytes.for_each_run(part, [&](Span piece, std::uint64_t word) {
      cpu_.queue.push({.extent = {to.pages, {piece.begin + shift, piece.end + shift}},
                       .word = aligned_word(word, shift),
                       .write_combining = request.write_combining,
                       .on_gpu = is_on_gpu(to),
                       .grain = Grain::word,
                       .origin = {tracking_.operands.target | tracking_.reply}});
    });
  }
  return {.bytes_done = note_copied({from.span.begin - start, from.span.end - start}, request)};
}

// The program learns only of the bytes that are done from the first on. Returns how many those are.
ByteCount CpuStep::note_copied(Span part, const op::Copy& request) {
  const ByteCount start = request.from.offset;
  if (!step_.part.empty())
    cpu_.copy_cuts =
        cuts_after(cpu_.copy_cuts, {start, start + request.size}, {start + part.begin, start + part.end});
  SpanSet all = cpu_.copied;
  all.add(part);
  const ByteCount done = !all.empty() && all.begin()->begin == 0 ? all.begin()->end : 0;
  cpu_.copied.clear();
  for (const Span span : all) {
    if (span.begin > done) cpu_.copied.add({span.begin - done, span.end - done});
  }
  if (done == request.size) {
    cpu_.queue.end_step();
    cpu_.copy_cuts = 0;
  }
  return done;
}

void CpuStep::fence(MemoryOrder order) {
  if (order == MemoryOrder::release && machine_.cpu_of(step_.thread) == CpuModel::x86) cpu_.queue.fence();
  if (order_ == nullptr || order == MemoryOrder::relaxed) return;
  order_->fence_loads();
  if (releases(order)) order_->fence_stores(cpu_.queue);
}

StoreOrigin CpuStep::origin_of_update(const op::CpuAtomic& request) const {
  StoreOrigin origin = origin_of_store();
  const Dependency load = tracking_.reply;
  if (request.kind == op::CpuAtomicKind::fetch_add) origin.of_load |= load;
  if (request.kind == op::CpuAtomicKind::compare_swap) origin.of_load |= load.as_condition();
  origin.of_acquire = load.computed;
  return origin;
}

CpuStep::Update CpuStep::update(const op::CpuAtomic& request, const Extent& word) {
  const Reply reply = cpu_.load(memory_, word, step_.choice);
  const std::optional<std::uint64_t> value = updated(request, reply.value);
  if (order_ != nullptr) {
    Dependency earliest =
        Dependency::on_load(acquires(request.order) ? order_->releases_done(cpu_.queue) : 0);
    if (value && !cpu_.queue.overlaps(word)) earliest |= order_->stale.of_last_rewrite(word).of_load;
    note_load({&word, 1}, acquires(request.order), earliest);
  }
  return {reply, value ? std::optional{store_of(request, word, *value)} : std::nullopt};
}

QueuedStore CpuStep::store_of(const op::CpuAtomic& atomic, const Extent& word, std::uint64_t value) const {
  return {.extent = word,
          .word = value,
          .release = releases(atomic.order),
          .on_gpu = is_on_gpu(word),
          .is_atomic = true,
          .origin = origin_of_update(atomic)};
}

// The CPU stores inline data into the queue's memory before the barrier, so later stores follow its loads.
Bytes CpuStep::begin_post(std::span<const Extent> inline_sources) {
  Bytes loaded = cpu_.gather(memory_, inline_sources, step_.choice);
  if (!inline_sources.empty()) note_load(inline_sources, false);
  order_->raise_store_floor(std::exchange(tracking_.reply, {}).selected);
  order_->fence_stores(cpu_.queue);
  return loaded;
}

std::optional<std::pair<Promise, Moment>> CpuStep::sketch(const Operation& operation) {
  Promise promise{operation};
  Dependency inputs = origin_of_store().of_load;
  const Overloaded fill_in{
      [&](const op::Store& store) {
        if (store.order == MemoryOrder::release || cpu_.awaits_fence) return false;
        promise.target = memory_.locate(store.at, store.size);
        promise.reply.bytes_done = store.order == MemoryOrder::full ? 0 : store.size;
        return true;
      },
      [&](const op::Copy& copy) {
        const Extent from = memory_.locate(copy.from, copy.size);
        promise.target = memory_.locate(copy.to, copy.size);
        promise.loaded = cpu_.gather(memory_, {&from, 1}, step_.choice);
        promise.reply.bytes_done = promise.loaded_size = copy.size;
        note_load({&from, 1}, false);
        inputs |= tracking_.reply;
        return true;
      },
      [&](const op::CpuAtomic& atomic) {
        if (releases(atomic.order) || step_.choice != 0) return false;
        promise.target = memory_.locate(atomic.at, word_size);
        const Update result = update(atomic, promise.target);
        promise.reply = result.reply;
        inputs |= promise.atomic_load = tracking_.reply;
        return result.store.has_value();
      },
      [](const op::Load&) { return false; },
      [](const op::Compare&) { return false; },
      [&]<op::NoAccess T>(const T&) {
        if (!op::Post<T>) return false;
        const Machine::Extents sources = machine_.loaded_by(step_, operation);
        promise.loaded = begin_post(sources);
        promise.loaded_size = size_of(sources);
        return true;
      },
  };
  if (!std::visit(fill_in, operation)) return std::nullopt;
  const Moment earliest = cpu_.queue.overlaps(promise.target) ? not_yet : inputs.selected;
  return std::pair{std::move(promise), std::max(earliest, order_->store_floor())};
}

// Whether a compare-and-swap stores must be known, so it waits for its operands.
Moment CpuStep::earliest_load(const op::CpuAtomic& atomic, const Extent& word) const {
  if (cpu_.queue.overlaps(word)) return not_yet;
  const Dependency operands =
      atomic.kind == op::CpuAtomicKind::compare_swap ? tracking_.operands.data : Dependency{};
  return std::max((tracking_.reply | operands).selected, order_->store_floor());
}

// All that follows a full atomic follows its store, so its load alone would let nothing pass.
std::optional<std::pair<Promise, Moment>> CpuStep::sketch_load(const op::CpuAtomic& atomic) {
  if (atomic.order == MemoryOrder::full || step_.choice != 0) return std::nullopt;
  const Extent word = memory_.locate(atomic.at, word_size);
  const Update result = update(atomic, word);
  if (!result.store) return std::nullopt;
  op::CpuAtomic load = atomic;
  load.operand = 0;
  return std::pair{Promise{.operation = load,
                           .target = word,
                           .atomic_load = tracking_.reply,
                           .only_loads = true,
                           .reply = result.reply},
                   earliest_load(atomic, word)};
}

Reply CpuStep::fulfil(const Promise& promise, const Operation& operation) {
  const Reply reply = promise.reply;
  const Extent& target = promise.target;
  StoreOrigin origin = origin_of_store();
  Moment earliest = not_yet;
  if (const auto* atomic = std::get_if<op::CpuAtomic>(&operation)) {
    // Its load was made with the promise, so it must not see what has been stored since.
    const bool is_acquire = acquires(atomic->order);
    tracking_.reply = promise.atomic_load | tracking_.operands.source |
                      Dependency::on_load(is_acquire ? order_->releases_done(cpu_.queue) : 0);
    order_->load({}, 0, tracking_.reply, is_acquire, cpu_.queue);
    origin = origin_of_update(*atomic);
    earliest = std::max(earliest_load(*atomic, target), promise.only_loads ? 0 : origin.of_load.selected);
    if (promise.only_loads)
      cpu_.queue.push(store_of(*atomic, target, updated(*atomic, reply.value).value_or(0)));
  } else {
    const auto again = sketch(operation);
    if (again && again->first.has_loaded_the_same(promise)) earliest = again->second;
    origin.of_load |= tracking_.reply;
    const auto* store = std::get_if<op::Store>(&operation);
    cpu_.awaits_fence = store != nullptr && store->order == MemoryOrder::full;
  }
  order_->use_address(tracking_.operands.target);
  if (!target.span.empty()) order_->stale.store(target, promise.made, origin);
  order_->fulfil(promise, earliest);
  return reply;
}

}  // namespace verbcheck::model
