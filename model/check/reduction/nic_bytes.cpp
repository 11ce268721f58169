// The bytes that the NICs may read and write.
#include "model/check/reduction/nic_future.hpp"

namespace verbcheck::model {
namespace {

// A payload longer than this is data, not a flag whose value a thread waits for.
constexpr ByteCount most_known_bytes = 128;

PossibleStore store_by_write(const SendRequest& work) {
  PossibleStore store{work.remote.buffer, span_of(work.remote, work.size())};
  if (work.value_size != 0) {
    store.content = PossibleStore::Content::word;
    store.word = aligned_word(work.value, work.remote.offset);
  } else if (work.local.size() == 1) {
    store.content = PossibleStore::Content::copy;
    store.source = work.local.front().at;
  }
  return store;
}

// Calls `visit` with the stores that put `part` of `bytes` at `offset` of the buffer.
template <class Visit>
void for_each_word(const Bytes& bytes, Span part, BufferId buffer, ByteCount offset, Visit visit) {
  const ByteCount shift = offset - part.begin;
  bytes.for_each_run(part, [&](Span piece, std::uint64_t word) {
    visit(PossibleStore{buffer,
                        {piece.begin + shift, piece.end + shift},
                        PossibleStore::Content::word,
                        aligned_word(word, shift)});
  });
}

}  // namespace

void NicFuture::note_deferred(QpId responder) {
  future_->note({Use::respond, resource(responder)});
  device_->for_each_deferred(responder, [&](const Event&, const DeferredStore& deferred) {
    const Access write = access_of(*state_, responder, deferred);
    future_->note({Use::use_key, write.resource, write.span});
    for_each_word(deferred.bytes, {0, write.span.size()}, id_at<BufferId>(write.resource), write.span.begin,
                  [&](PossibleStore store) {
                    store.cpu = write.cpu;
                    future_->note_store(store);
                  });
  });
}

void NicFuture::note_gpu_stores() {
  for (const GpuStore& queued : device_->gpu_stores()) {
    if (std::ranges::count(held_gpu_queues_, Nic{queued.node, queued.nic}) != 0) continue;
    const Span span = queued.extent.span;
    for_each_word(queued.bytes, {0, span.size()}, state_->machine().memory().buffer_of(queued.extent.pages),
                  span.begin, [&](const PossibleStore& store) { future_->note_store(store); });
  }
}

bool NicFuture::holds_gpu_of(const QueuePair& pair) const {
  return std::ranges::count(held_gpu_queues_, Nic{pair.node, pair.spec.nic}) != 0;
}

bool NicFuture::holds_gpu_of(NodeId node) const {
  return std::ranges::count(held_gpu_queues_, node, &Nic::first) != 0;
}

// Both take null for a NIC that is not known.
void NicFuture::note_read(const QueuePair* reader, BufferId buffer, Span span) {
  future_->note({Use::read, resource(buffer), span});
  if (reader != nullptr && future_->minds(Use::gpu_queue) && is_behind_gpu_queue(state_->machine(), buffer))
    future_->note({Use::gpu_queue, resource(reader->node), only(reader->spec.nic)});
}

void NicFuture::note_store(const QueuePair* writer, const PossibleStore& store) {
  if (is_behind_gpu_queue(state_->machine(), store.buffer)) {
    future_->note(writer != nullptr ? Access{Use::gpu_queue, resource(writer->node), only(writer->spec.nic)}
                                    : Access{Use::gpu_queue, any_resource});
    if (writer != nullptr && holds_gpu_of(*writer)) return behind_gpu_queues_.push_back(store);
  }
  future_->note_store(store);
}

void NicFuture::note_bytes(const Subject& subject, Stages fresh) {
  subject.foreseen != nullptr ? note_foreseen_bytes(subject, fresh) : note_queued_bytes(subject, fresh);
}

void NicFuture::note_foreseen_bytes(const Subject& subject, Stages fresh) {
  const SendRequest& work = subject.request.work;
  const QueuePair* responder = responder_of(subject);
  const bool reads_target = fresh.meets({Stage::sample, Stage::atomic_read});
  if (const MayAccess::Post* post = subject.any_of()) {
    for (const MayAccess::Range& range : post->local) {
      if (fresh.has(Stage::result)) note_store(&subject.pair, {range.buffer, span_of(range)});
    }
    for (const MayAccess::Range& range : post->remote) {
      if (reads_target) note_read(responder, range.buffer, span_of(range));
      if (fresh.meets({Stage::place, Stage::atomic_store}))
        note_store(responder, {range.buffer, span_of(range)});
    }
    return;
  }
  for (const Segment& segment : work.local) {
    if (fresh.has(Stage::fetch)) note_read(&subject.pair, segment.at.buffer, span_of(segment));
    if (fresh.has(Stage::result)) note_store(&subject.pair, {segment.at.buffer, span_of(segment)});
  }
  const PossibleStore unknown{work.remote.buffer, span_of(work.remote, work.size())};
  if (reads_target) note_read(responder, unknown.buffer, unknown.span);
  if (fresh.has(Stage::atomic_store)) note_store(responder, unknown);
  if (!fresh.has(Stage::place) || work.opcode != Opcode::write) return;
  const bool may_be_stale =
      work.is_inline() && !work.local.empty() && state_->machine().is_weak(subject.foreseen->poster.thread);
  note_store(responder, may_be_stale ? unknown : store_by_write(work));
}

void NicFuture::note_queued_bytes(const Subject& subject, Stages fresh) {
  const Request& request = subject.request;
  if (fresh.has(Stage::fetch)) note_lines(subject, Stage::fetch, request.unread, false);
  if (fresh.has(Stage::place))
    note_lines(subject, Stage::place, request.unstored, subject.rules.has(Rule::line_order));
  if (fresh.has(Stage::sample))
    note_lines(subject, Stage::sample, request.unread, subject.rules.has(Rule::read_order));
  if (subject.acting.has(Stage::result) && fresh.meets({Stage::sample, Stage::result})) {
    SpanSet sampled = request.unstored;
    if (request.work.opcode == Opcode::read && !subject.acting.has(Stage::sample)) {
      for (const Span span : request.unread) sampled.remove(span);
    }
    note_lines(subject, Stage::result, sampled, false);
  }
  for (const Stage stage : {Stage::atomic_read, Stage::atomic_store}) {
    if ((fresh - subject.held).has(stage)) note_part(subject.id, stage, request, {0, word_size}, false);
  }
}

void NicFuture::note_lines(const Subject& subject, Stage stage, const SpanSet& left, bool upwards) {
  const Request& request = subject.request;
  if (!subject.held.has(stage)) {
    for (const Span bytes : left) note_part(subject.id, stage, request, bytes, false);
    return;
  }
  SpanSet free = left;
  held_->for_each_event([&](const Event& event) {
    if (event.owner != resource(subject.id) || event.item != subject.number) return;
    if (event.kind == EventKind::defer && stage == Stage::place) free.clear();
    if (event.kind != event_of(stage)) return;
    free.remove(upwards && !held_->as_one ? Span{event.bytes.begin, request.size} : event.bytes);
    if (held_->as_one) note_part(subject.id, stage, request, event.bytes, true);
  });
  for (const Span bytes : free) note_part(subject.id, stage, request, bytes, false);
  if (!free.empty() && stage != Stage::place)
    future_->note({Use::advance, resource(subject.id), only(subject.number)});
}

void NicFuture::note_part(QpId id, Stage stage, const Request& request, Span bytes, bool is_own) {
  const bool is_local_side = stage == Stage::fetch || stage == Stage::result;
  const std::size_t side = is_local_side ? index_of(id) : index_of(request.responder);
  const QueuePair* nic = side < qps_.size() ? &device_->qps()[side] : nullptr;
  const auto store = [&](const PossibleStore& possible) {
    is_own ? future_->note_own_store(possible) : note_store(nic, possible);
  };
  const auto touch = [&](BufferId buffer, ByteCount offset, Span part) {
    const Span span{offset, offset + part.size()};
    if (stage == Stage::fetch || stage == Stage::sample || stage == Stage::atomic_read) {
      if (!is_own) note_read(nic, buffer, span);
    } else if (stage == Stage::atomic_store || request.pending.has(Stage::atomic_read) ||
               request.unread.overlaps(part) || part.size() > most_known_bytes) {
      const bool is_unfetched = stage == Stage::place && request.work.opcode == Opcode::write &&
                                request.unread.contains({0, request.size});
      store(is_unfetched ? store_by_write(request.work) : PossibleStore{buffer, span});
    } else {
      for_each_word(request.payload, part, buffer, offset, store);
    }
    return true;
  };

  if (is_local_side) {
    for_each_local(request.work.local, bytes, [&](const Segment& segment, ByteCount offset, Span part) {
      return touch(segment.at.buffer, segment.at.offset + offset, part);
    });
  } else if (request.is_delivered()) {
    for_each_target(request, bytes, [&](const Target&, const Extent& extent, Span part) {
      touch(state_->machine().memory().buffer_of(extent.pages), extent.span.begin, part);
    });
  } else if (request.work.opcode != Opcode::send) {
    touch(request.work.remote.buffer, request.work.remote.offset + bytes.begin, bytes);
  }
}

// Lines that are yet to be placed have been entered already. While the request's own end is held, a second
// placement needs an overwrite first, which conflicts with that end.
void NicFuture::note_repeats(const Subject& subject) {
  const Request& request = subject.request;
  if (held_->moves.size() == 1 && subject.held.meets({Stage::notify, Stage::complete})) return;
  if (std::exchange(subject.entered.has_repeats, true)) return;
  future_->note({Use::advance, resource(subject.id), only(subject.number)});
  future_->note({Use::respond, resource(request.responder)});
  for (const Target& target : request.targets) {
    future_->note({Use::use_key, resource(state_->machine().memory().buffer_of(target.extent.pages)),
                   target.extent.span});
  }
  for (const Span bytes : request.repeatable) note_part(subject.id, Stage::place, request, bytes, false);
}

}  // namespace verbcheck::model
