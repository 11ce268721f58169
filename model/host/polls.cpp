// A poll, and the copy that it makes of a small SEND. That copy is an ordinary one of the polling thread, so
// others see it only once it leaves the thread's store queue.
#include "model/host/machine.hpp"

namespace verbcheck::model {
namespace {

// The memory as a poll sees it: its stores join a queue.
class QueuedMemory final : public Memory {
 public:
  // Each store is made like `model`.
  QueuedMemory(const HostMemory& memory, StoreQueue& queue, const QueuedStore& model)
      : memory_(memory), queue_(queue), model_(model) {}

  Extent locate(Address at, ByteCount size) const override { return memory_.locate(at, size); }
  MemoryKind kind(BufferId buffer) const override { return memory_.kind(buffer); }
  void read(const Extent&, Bytes&, ByteCount) const override {
    throw std::logic_error("a poll loads no buffer");
  }

  void write(const Extent& to, const Bytes& from, ByteCount from_offset) override {
    const ByteCount shift = to.span.begin - from_offset;
    from.for_each_run({from_offset, from_offset + to.span.size()}, [&](Span piece, std::uint64_t word) {
      QueuedStore store = model_;
      store.extent = {to.pages, {piece.begin + shift, piece.end + shift}};
      store.word = aligned_word(word, shift);
      queue_.push(store);
    });
  }

 private:
  const HostMemory& memory_;
  StoreQueue& queue_;
  const QueuedStore& model_;
};

}  // namespace

Reply Machine::poll(ThreadId thread, CqId cq) {
  const Ring<CqEntry>& entries = device_.cq(cq).entries;
  Reply reply;
  if (entries.empty()) return reply;
  reply.value = 1;
  reply.completion = entries.front().completion;
  entries.front().deferred.count == 0 ? device_.pop_entry(cq, memory_) : poll_and_copy(thread, cq);
  if (has_weak_threads()) acquire_entry(thread, cq);
  return reply;
}

[[gnu::noinline]] void Machine::poll_and_copy(ThreadId thread, CqId cq) {
  const CqEntry& entry = device_.cq(cq).entries.front();
  QueuedStore model{.grain = Grain::word, .responder = entry.completion.qp};
  device_.for_each_deferred(entry, [&](const Event&, const DeferredStore& store) {
    model.polled = store.is_short ? Copying::short_send : Copying::long_send;
  });
  StoreQueue& queue = cpus_[index_of(thread)].queue;
  QueuedMemory memory(memory_, queue, model);
  device_.pop_entry(cq, memory);
  queue.end_step();
  note_polled_stores(model.responder);
}

void Machine::note_polled_stores(QpId responder) {
  Copying copying = Copying::nothing;
  for (const Cpu& cpu : cpus_) {
    for (const QueuedStore& store : cpu.queue.stores()) {
      if (store.responder == responder) copying = std::max(copying, store.polled);
    }
  }
  device_.set_copying(responder, copying);
}

}  // namespace verbcheck::model
