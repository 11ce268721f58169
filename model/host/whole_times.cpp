#include "model/host/whole_times.hpp"

#include <utility>

#include "model/host/cpu_step.hpp"

namespace verbcheck::model {
namespace {

bool is_time(std::uint64_t word) { return TimeTerms::is_symbol(static_cast<std::int64_t>(word)); }

bool holds_time(const Bytes& bytes, Span span) {
  bool holds = false;
  bytes.for_each_run(span, [&](Span, std::uint64_t word) { holds |= is_time(word); });
  return holds;
}

// Whether the pieces, one behind the other, keep aligned words whole and aligned.
template <class Pieces, class SpanOf>
bool keep_words(const Pieces& pieces, SpanOf span_of_piece) {
  ByteCount size = 0;
  return std::ranges::all_of(pieces, [&](const auto& piece) {
    const Span span = span_of_piece(piece);
    return std::exchange(size, size + span.size()) % word_size == 0 && span.begin % word_size == 0;
  });
}

bool keep_words(const Segments& segments) {
  return keep_words(segments, [](const Segment& part) {
    return Span{part.at.offset, part.at.offset + part.size};
  });
}

// The memory as one thread may see it, or as a NIC does.
class TimesInMemory {
 public:
  TimesInMemory(const HostMemory& memory, const Cpu* cpu, Site site)
      : memory_(memory), cpu_(cpu), site_(site) {}

  bool are_in(const Extent& extent) const {
    const auto is_there = [&](const auto& store) {
      return store.extent.overlaps(extent) && is_time(store.word);
    };
    if (holds_time(memory_.bytes(extent.pages), extent.span)) return true;
    return cpu_ != nullptr &&
           (std::ranges::any_of(cpu_->queue.stores(), is_there) ||
            (cpu_->weak() != nullptr && std::ranges::any_of(cpu_->weak()->stale.values(), is_there)));
  }

  void refuse_if(bool takes_apart) const {
    if (takes_apart) throw InexactTime("uses a time other than as one aligned 8-byte word", site_);
  }

  void refuse_cuts(const Extent& extent) const {
    for (const ByteCount edge : {extent.span.begin, extent.span.end})
      refuse_if(edge % word_size != 0 && are_in({extent.pages, {edge, edge + 1}}));
  }

  void refuse_sum(std::uint64_t word, std::uint64_t operand) const {
    if (is_time(word) || is_time(operand)) throw InexactTime("adds to a time with an atomic", site_);
  }

  // The machine compares the words, which is right only if they are equal exactly when the times are.
  void refuse_doubtful_swap(const SymbolicClock& clock, std::uint64_t word, std::uint64_t expected) const {
    if (!is_time(word) && !is_time(expected)) return;
    const auto found = static_cast<std::int64_t>(word);
    if (word == expected ? found == TimeTerms::opaque
                         : clock.may_be_equal(found, static_cast<std::int64_t>(expected)))
      throw InexactTime("has a compare-and-swap on two times that may or may not be equal", site_);
  }

 private:
  const HostMemory& memory_;
  const Cpu* cpu_;
  Site site_;
};

}  // namespace

void require_whole_times(const Machine& machine, const SymbolicClock& clock, const ThreadStep& step,
                         const Operation& operation) {
  const Cpu& cpu = machine.cpu(step.thread);
  const TimesInMemory times(machine.memory(), &cpu, Site::none);
  const Machine::Extents loaded = machine.loaded_by({step.thread, true}, operation);
  for (const Extent& extent : loaded) times.refuse_cuts(extent);
  const bool loads_time =
      std::ranges::any_of(loaded, [&](const Extent& extent) { return times.are_in(extent); });
  const auto stores_to = [&](Address at, ByteCount size) {
    if (const std::optional<Extent> extent = machine.reach(at, size, true)) times.refuse_cuts(*extent);
  };
  std::visit(Overloaded{
                 [](const op::Load&) {},
                 [&](const op::Compare&) { times.refuse_if(loads_time); },
                 [&](const op::Store& store) {
                   times.refuse_if(is_time(store.pattern) &&
                                   (store.size != word_size || store.at.offset % word_size != 0));
                   stores_to(store.at, store.size);
                 },
                 [&](const op::Copy& copy) {
                   times.refuse_if(loads_time && (copy.to.offset - copy.from.offset) % word_size != 0);
                   stores_to(copy.to, copy.size);
                 },
                 [&](const op::CpuAtomic& atomic) {
                   if (loaded.empty()) return;
                   const auto word = static_cast<std::uint64_t>(
                       cpu.load(machine.memory(), loaded.front(), step.choice).value);
                   if (atomic.kind == op::CpuAtomicKind::fetch_add) times.refuse_sum(word, atomic.operand);
                   if (atomic.kind == op::CpuAtomicKind::compare_swap)
                     times.refuse_doubtful_swap(clock, word, atomic.expected);
                 },
                 [&](const op::NoAccess auto&) {
                   for (const SendRequest& request : requests_of(operation)) {
                     times.refuse_if(is_time(request.value) && request.value_size != word_size);
                     times.refuse_if(loads_time && request.is_inline() && !keep_words(request.local));
                   }
                 },
             },
             operation);
}

void require_whole_times(const HostMemory& memory, const Extent& extent, bool compares_bytes) {
  const TimesInMemory times(memory, nullptr, Site::none);
  times.refuse_cuts(extent);
  times.refuse_if(compares_bytes && times.are_in(extent));
}

void require_whole_times(const Machine& machine, const SymbolicClock& clock, const Event& event) {
  const Request* request =
      concerns_request(event.kind) ? machine.device().find(id_at<QpId>(event.owner), event.item) : nullptr;
  const TimesInMemory times(machine.memory(), nullptr, request != nullptr ? request->site : Site::none);
  const Machine::Touched touched = machine.touched_by(event);
  for (const Extent& extent : touched.extents) times.refuse_cuts(extent);
  if (request == nullptr) return;

  const auto has_time = [&](const Extent& extent) { return times.are_in(extent); };
  if (holds_time(request->payload, {0, request->size}) ||
      (!touched.stores && std::ranges::any_of(touched.extents, has_time))) {
    times.refuse_if(!keep_words(request->work.local) ||
                    !keep_words(request->targets, [](const Target& target) { return target.extent.span; }));
  }
  if (event.kind != EventKind::atomic_read) return;
  const Extent& target = touched.extents.front();
  const std::uint64_t word = machine.memory().bytes(target.pages).load(target.span.begin, word_size);
  request->work.opcode == Opcode::compare_swap
      ? times.refuse_doubtful_swap(clock, word, request->work.expected)
      : times.refuse_sum(word, request->work.operand);
}

}  // namespace verbcheck::model
