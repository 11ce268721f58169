#include "real/run/verbs_transport.hpp"

#include "real/node/barriers.hpp"

namespace verbcheck::real {
namespace {

// A wait for an event sleeps in the kernel, as real code does, but not so long that it cannot be stopped.
constexpr std::chrono::milliseconds longest_sleep{10};

}  // namespace

class VerbsTransport::Performer {
 public:
  Performer(VerbsTransport& thread, const Operation& operation)
      : thread_(thread), node_(thread.node_), operation_(operation) {}

  Reply operator()(const op::PostSend& post) {
    return post_all(post.qp, {&post.request, 1}, [&] { return node_.post(post, thread_.site_); });
  }
  Reply post_again(const op::PostSend& post) {
    return post_all(post.qp, {&post.request, 1}, [&] { return node_.post_again(post, thread_.site_); });
  }
  Reply operator()(const op::PostChain& post) {
    return post_all(post.qp, post.requests, [&] { return node_.post(post, thread_.site_); });
  }

  Reply operator()(const op::PostReceive& post) {
    await_stores();
    return guarded([&] { return node_.post(post, thread_.site_); }) == 1 ? acted({.value = 1}) : looked({});
  }

  Reply operator()(const op::Poll& poll) {
    Reply reply;
    const bool found = guarded([&] { return node_.poll(poll.cq, reply.completion); });
    reply.value = found ? 1 : 0;
    reply.blocked = !found && poll.wait;
    found ? thread_.pace_.acted() : thread_.pace_.looked();
    return reply;
  }

  Reply operator()(const op::Arm& arm) {
    guarded([&] { node_.arm(arm.cq, arm.solicited_only); });
    return {};
  }

  Reply operator()(const op::TakeCqEvent& take) {
    if (const std::optional<CqId> cq = guarded([&] { return node_.take_cq_event(take.cq); })) {
      return acted({.value = static_cast<std::int64_t>(index_of(*cq)) + 1});
    }
    return without_event(take.wait, guarded([&] { return node_.cq_event_sources(take.cq); }));
  }

  Reply operator()(const op::TakeAsyncEvent& take) {
    const std::optional<AsyncEvent> event = guarded([&] { return node_.take_async_event(); });
    if (event) return acted({.value = 1, .event = *event});
    return without_event(take.wait, node_.async_event_sources());
  }

  Reply operator()(const op::Load& load) { return looked(node_.memory().perform(load)); }
  Reply operator()(const op::Compare& compare) { return looked(node_.memory().perform(compare)); }
  Reply operator()(const op::CpuAtomic& atomic) { return looked(node_.memory().perform(atomic)); }
  Reply operator()(const op::Store& store) { return stored(node_.memory().perform(store)); }
  Reply operator()(const op::Copy& copy) { return stored(node_.memory().perform(copy)); }

  // Every load acquires and every store releases already.
  Reply operator()(const op::Fence& fence) {
    if (fence.order == MemoryOrder::full) await_stores();
    return {};
  }

  Reply operator()(const op::FlushGpu&) { return {}; }

  Reply operator()(const op::Signal& signal) {
    await_stores();
    thread_.side_.give(signal.signal);
    return {};
  }

  Reply operator()(const op::WaitSignal& wait) {
    return passed_if(thread_.side_.try_take(wait.signal, thread_.asked_for_signal_));
  }

  Reply operator()(const op::EnterBarrier& enter) {
    await_stores();
    ++thread_.barriers_entered_[index_of(enter.barrier)];
    thread_.side_.arrive(enter.barrier);
    return {};
  }

  // Nobody enters a barrier again before all have entered it this time, so the total is enough.
  Reply operator()(const op::LeaveBarrier& leave) {
    const std::size_t index = index_of(leave.barrier);
    const std::uint64_t due =
        thread_.barriers_entered_[index] * thread_.layout_.barriers[index].parties.size();
    return passed_if(thread_.side_.arrivals(leave.barrier) >= due);
  }

  Reply operator()(const op::Choose& choose) {
    return looked({.value = static_cast<std::int64_t>(thread_.pace_.choose(choose.count))});
  }

  Reply operator()(const op::Compute& compute) {
    for (const Instant end = from_now(compute.time); Clock::now() < end;) {
      if (thread_.tapped_.load(std::memory_order_relaxed)) thread_.answer_tap();
    }
    return looked({});
  }

  Reply operator()(const op::ReadClock&) {
    return looked({.value = static_cast<std::int64_t>(thread_.now().count())});
  }

  Reply operator()(const op::BeginMeasure& begin) {
    thread_.recorder_.begin(begin.measure, thread_.earlier_ + thread_.now());
    return {};
  }

  Reply operator()(const op::EndMeasure& end) {
    thread_.recorder_.end(end, thread_.earlier_ + thread_.now());
    return {};
  }

  Reply operator()(const op::Idle&) { return looked({}); }
  Reply operator()(const op::Fail& fail) { throw Violation(fail.kind, fail.message, thread_.site_); }

  template <op::Management Management>
  Reply operator()(const Management&) {
    await_stores();
    const Reply reply = guarded([&] { return node_.manage(operation_, thread_.site_); });
    // RDMA can outrun the side channel, so peers must know before the thread can tell them anything.
    if constexpr (std::is_same_v<Management, op::CreateBuffer> || std::is_same_v<Management, op::Register> ||
                  std::is_same_v<Management, op::CreateQp>) {
      thread_.team_.flush();
    }
    if (node_.is_connecting()) thread_.side_.ring();  // Execution then patrols more often.
    return reply;
  }

 private:
  template <class Use>
  std::invoke_result_t<Use> guarded(Use use) {
    const auto guard = node_.guard();
    return use();
  }

  template <class Post>
  Reply post_all(QpId qp, std::span<const SendRequest> requests, Post post) {
    if (node_.is_connecting() && guarded([&] { return node_.awaits_handshake(qp, thread_.site_); }))
      return looked({.blocked = true});
    await_stores();
    const std::size_t count = guarded(post);
    for (std::size_t i = 0; i < requests.size() && i < count; ++i)
      thread_.recorder_.posted(requests[i].size());
    return count > 0 ? acted({.value = static_cast<std::int64_t>(count)}) : looked({});
  }

  Reply without_event(bool wait, InlineList<pollfd, 2> sources) {
    if (wait) await_any({sources.data(), sources.size()}, from_now(longest_sleep));
    return looked({.blocked = wait});
  }

  void await_stores() {
    if (std::exchange(thread_.has_stored_, false)) full_barrier();
  }

  Reply passed_if(bool condition) { return condition ? acted({}) : looked({.blocked = true}); }

  Reply stored(const Reply& reply) {
    thread_.has_stored_ = true;
    return reply;
  }

  Reply acted(const Reply& reply) {
    thread_.pace_.acted();
    return reply;
  }

  Reply looked(const Reply& reply) {
    thread_.pace_.looked();
    return reply;
  }

  VerbsTransport& thread_;
  Node& node_;
  const Operation& operation_;
};

VerbsTransport::VerbsTransport(const Layout& layout, Node& node, Team& team, SideChannel& side, Pace pace)
    : layout_(layout),
      node_(node),
      team_(team),
      side_(side),
      pace_(pace),
      recorder_(layout.measures.size()),
      barriers_entered_(layout.barriers.size()) {}

void VerbsTransport::start(Instant origin, Nanoseconds earlier) {
  origin_ = origin;
  earlier_ = earlier;
  pace_.before_start();
}

void VerbsTransport::arrive_at(Site site) {
  const bool is_same_step = std::exchange(site_, site) == site;
  if (tapped_.load(std::memory_order_relaxed)) answer_tap();
  pace_.before_operation(is_same_step);
}

// A post sets the rate of a stream, so in these two it is inlined and skips the indirect call of std::visit.
[[gnu::flatten]] Reply VerbsTransport::perform(const Operation& operation, Site site) {
  arrive_at(site);
  if (const auto* send = std::get_if<op::PostSend>(&operation)) return Performer(*this, operation)(*send);
  return perform_any(operation);
}

[[gnu::flatten]] Reply VerbsTransport::perform_again(const Operation& operation, Site site) {
  arrive_at(site);
  const auto* send = std::get_if<op::PostSend>(&operation);
  return send != nullptr ? Performer(*this, operation).post_again(*send) : perform_any(operation);
}

[[gnu::noinline]] Reply VerbsTransport::perform_any(const Operation& operation) {
  return std::visit(Performer(*this, operation), operation);
}

[[gnu::noinline]] void VerbsTransport::answer_tap() {
  tapped_ = false;
  if (side_.stopped()) {
    // Code that performs operations while it unwinds must be stopped again.
    tapped_ = true;
    throw Stopped{};
  }
  const auto guard = node_.guard();
  node_.patrol();
  node_.throw_finding();
}

}  // namespace verbcheck::real
