#include "testing/engine/repertoire.hpp"

#include <algorithm>
#include <utility>

namespace verbcheck::testing::engine {

template <class Item, class Same>
Item& Repertoire::entry(std::vector<Item>& list, const Item& wanted, Same same) {
  const auto found = std::ranges::find_if(list, [&](const Item& item) { return same(item, wanted); });
  if (found != list.end()) return *found;
  has_grown_ = true;
  return list.emplace_back(wanted);
}

void Repertoire::add(const Operation& operation) {
  if (std::holds_alternative<op::ReadClock>(operation)) set(seen_.reads_clock);
  if (seen_.anything) return;
  std::visit(
      Overloaded{
          [&](const op::Load& load) { add(seen_.loads, load.at, load.size); },
          [&](const op::Compare& compare) { add(seen_.loads, compare.at, compare.size); },
          [&](const op::Store& store) { add(seen_.stores, store.at, store.size); },
          [&](const op::Copy& copy) {
            add(seen_.loads, copy.from, copy.size);
            add(seen_.stores, copy.to, copy.size);
          },
          [&](const op::CpuAtomic& atomic) {
            seen_.swaps_words |= atomic.kind != op::CpuAtomicKind::fetch_add;
            add(seen_.loads, atomic.at, word_size);
            add(seen_.stores, atomic.at, word_size);
          },
          [&](const op::PostSend& post) { add(post.qp, post.request); },
          [&](const op::PostChain& post) {
            for (const SendRequest& request : post.requests) add(post.qp, request);
          },
          [&](const op::PostReceive& post) { add(post); },
          [&](const op::Poll& poll) { entry(poll.wait ? seen_.awaited_cqs : seen_.probed_cqs, poll.cq); },
          [&](const op::Arm& arm) { entry(seen_.probed_cqs, arm.cq); },
          [&](const op::TakeCqEvent& take) { entry(seen_.probed_cqs, take.cq); },
          [&](const op::Signal& signal) { entry(seen_.signals_given, signal.signal); },
          [&](const op::WaitSignal& wait) { entry(seen_.signals_taken, wait.signal); },
          [&](const op::EnterBarrier& enter) { entry(seen_.barriers, enter.barrier); },
          [&](const op::TakeAsyncEvent&) { set(seen_.takes_async_events); },
          [&](const op::FlushGpu&) { set(seen_.flushes_gpu); },
          [&](const op::Register& request) {
            entry(seen_.registered, request.spec.at.buffer);
            if (request.spec.relaxed) set(seen_.registers_relaxed);
          },
          [&](const op::Deregister& request) {
            request.key == Key::current ? void(entry(seen_.deregistered, request.buffer))
                                        : set(seen_.anything);
          },
          [&](const op::Connect& connect) {
            entry(seen_.connections, {connect.qp, connect.peer});
          },
          [&](const op::ChangeQp& change) {
            entry(seen_.changes, {change.qp, change.change});
            seen_.resets_qps |= change.change == op::QpChange::reset;
          },
          [&]<class T>(const T&) {
            if (!is_any_of<T, op::Idle, op::Fence, op::LeaveBarrier, op::Choose, op::Compute, op::ReadClock,
                           op::BeginMeasure, op::EndMeasure, op::Fail>) {
              set(seen_.anything);
            }
          },
      },
      operation);
}

bool Repertoire::publish() {
  published_ = seen_;
  return std::exchange(has_grown_, false);
}

void Repertoire::add(std::vector<MayAccess::Range>& ranges, Address at, ByteCount size) {
  using Range = MayAccess::Range;
  if (size == 0) return;
  const bool wraps = at.offset + size < size;
  const Range added = wraps ? Range{at.buffer} : Range{at.buffer, at.offset, at.offset + size};
  Range& range = entry(ranges, added, [](const Range& a, const Range& b) { return a.buffer == b.buffer; });
  const Range hull{at.buffer, std::min(range.begin, added.begin), std::max(range.end, added.end)};
  has_grown_ |= std::exchange(range, hull) != hull;
}

void Repertoire::add(std::vector<MayAccess::Range>& ranges, const Segments& segments) {
  for (const Segment& segment : segments) {
    if (segment.key != Key::current) set(seen_.anything);
    add(ranges, segment.at, segment.size);
  }
}

void Repertoire::add(QpId qp, const SendRequest& request) {
  using Post = MayAccess::Post;
  const bool is_fetched = is_message(request.opcode) && !request.local.empty() && !request.is_inline();
  Post& post = entry(seen_.posts, {qp, request.opcode, request.takes_receive(), is_fetched},
                     [](const Post& a, const Post& b) {
                       return a.qp == b.qp && a.opcode == b.opcode &&
                              a.may_take_receive == b.may_take_receive &&
                              a.may_be_fetched == b.may_be_fetched;
                     });
  add(post.local, request.local);
  if (request.opcode != Opcode::send) add(post.remote, request.remote, request.size());
  if (request.remote_key != Key::current || is_local(request.opcode)) set(seen_.anything);
}

void Repertoire::add(const op::PostReceive& post) {
  using Receive = MayAccess::Receive;
  const auto same_queue = [](const Receive& a, const Receive& b) {
    return a.qp == b.qp && a.shared == b.shared && a.srq == b.srq;
  };
  add(entry(seen_.receives, {post.qp, post.srq.has_value(), post.srq.value_or(SrqId{})}, same_queue).local,
      post.request.local);
}

void Repertoire::set(bool& flag) { has_grown_ |= !std::exchange(flag, true); }

}  // namespace verbcheck::testing::engine
