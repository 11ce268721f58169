// The NICs of all nodes: their queues and regions, and which event may happen next. These are the rules, for
// every scheduler. The device has no clock and makes no choice.
//
// Not modelled: single packets, XRC and DC, on-demand paging, path migration.
#pragma once

#include <memory>
#include <vector>

#include "model/device/queues.hpp"
#include "model/device/regions.hpp"
#include "transport/layout.hpp"

namespace verbcheck::model {

// Misuse throws a Violation before anything has changed. So does an event that fails, unless completion-error
// is allowed. After a cq-overrun the device is of no further use.
class Device {
 public:
  // `traits` must outlive the device and its copies.
  Device(const DeviceTraits& traits, ViolationKinds allowed, const FaultPlan& faults = {});

  // ---- life_cycle.cpp. Those that return false must wait for delivered requests, and have done nothing.
  Key register_region(NodeId node, const RegionSpec& spec, bool make_current, const Memory& memory);
  bool deregister(NodeId node, Key key);
  void create_cq(NodeId node, CqId id, const CqSpec& spec);
  void resize_cq(CqId id, std::uint32_t depth);
  void destroy_cq(CqId id);
  void create_srq(NodeId node, SrqId id, const SrqSpec& spec);
  void destroy_srq(SrqId id);
  void arm_srq(SrqId id, std::uint32_t limit);
  void create_qp(NodeId node, QpId id, const QpSpec& spec);
  // Takes the retries, their timers and the limits on READs from `spec`: verbs gives them when it connects.
  void retune(QpId id, const QpSpec& spec);
  void set_terms(QpId id, const Terms& terms) { qp_to_change(id).terms = terms; }
  // A peer that does not exist is never reached. `next` is `receiving` or `ready`.
  void connect(QpId id, QpId peer, QpState next = QpState::ready);
  // The moves that take nothing down and connect nothing: between `reset` and `created`, and on to `ready`.
  void move_qp(QpId id, QpState next);
  bool change_qp(QpId id, op::QpChange change);
  bool is_in_use(Key key) const;
  // It has accepted a request that is not over, or has reported a message as sent that has not arrived.
  bool is_responding(QpId id) const;

  // ---- windows.cpp. A window is bound and invalidated by requests, at their `deliver`.
  WindowId allocate_window(NodeId node, const WindowSpec& spec);
  Key next_window_key(NodeId node, WindowId id);
  bool free_window(NodeId node, WindowId id);  // False if it must wait for delivered requests.
  bool is_in_use(WindowId id) const;

  // ---- posting.cpp. A post returns false if the queue is full.
  bool post_send(QpId id, const SendRequest& work, Site site, const Memory& memory);
  bool post_receive(QpId id, const ReceiveRequest& work, Site site);
  bool post_receive(SrqId id, const ReceiveRequest& work, Site site);
  // For a request that a provider passes on unchecked, and that the NIC then fails with `status`.
  bool post_malformed(QpId id, const SendRequest& work, Status status, const std::string& reason, Site site,
                      const Memory& memory);
  bool is_too_long(const QueuePair& pair, const SendRequest& work) const;
  // The request, if any, whose source the CPU would change under it by storing here.
  const Request* still_reading(NodeId node, const Extent& extent) const;

  // ---- completions.cpp
  // Both make the entry's deferred stores. The second is for a caller who has read the entry.
  std::optional<Completion> poll(CqId id, Memory& memory);
  void pop_entry(CqId id, Memory& memory);
  void arm(CqId id, bool solicited_only);
  std::optional<CqId> take_cq_event(CqId id);
  std::optional<AsyncEvent> take_async_event(NodeId node);

  // ---- enabled.cpp. Listed events cover as many lines as they can; any part that `allows` accepts may be
  // taken.
  void list_events(std::vector<Event>& events) const;
  void list_events(QpId id, std::vector<Event>& events) const;
  void list_events(QpId id, std::uint64_t number, std::vector<Event>& events) const;
  // For a stage that goes by lines, `bytes` may be {0, size}: all of them. Constant time, but for an atomic
  // behind unordered writes.
  bool allows(const Event& event) const;
  // The same, for a stage of a request that the caller has at hand.
  bool allows_stage(const QueuePair& pair, const Request& request, const Event& event) const;
  // It need never happen, and so is no way out of a deadlock.
  static bool is_optional(EventKind kind);

  // ---- deferred.cpp. A request with Rule::deferrable may be placed as any other, or else deferred. Only
  // `defer` is listed, since with `place_deferred` it leads to the same states.
  // Calls `visit(event, store)` for each deferred store of the responder that is not over. The event is the
  // one that would make it, which may not be allowed yet.
  template <class Visit>
  void for_each_deferred(QpId responder, Visit visit) const;
  // The same for those that polling this entry ends.
  template <class Visit>
  void for_each_deferred(const CqEntry& entry, Visit visit) const;
  const DeferredStore& deferred_store(const Event& placement) const;
  // Whether the first, of a later SEND to the same responder, is stored only after the second.
  static bool waits_for(const DeferredStore& later, const DeferredStore& earlier);
  // Later SENDs wait for the stores of a poll as they waited for the deferred stores themselves.
  void set_copying(QpId responder, Copying copying) { qps_[index_of(responder)].copying = copying; }

  // ---- links.cpp
  // Nodes on one host share its NICs, so traffic between them can stay inside a NIC.
  void set_host(NodeId node, NodeId host) { node_to_change(node).host = host; }
  // It crosses a link, on a connection that the faults are for.
  bool is_exposed(QpId requester, const Request& request) const;
  // For a trace of the first release. Its faults also touched requests inside one NIC, and a datagram that
  // was too long always failed its receive.
  void use_first_release_rules() { has_first_release_rules_ = true; }
  // A port at either end is down, and the request needs the link.
  bool is_cut_off(QpId requester, const Request& request) const;
  bool is_any_port_down() const { return ports_down_ != 0; }

  // ---- lines.cpp
  Event first_line(const Event& event) const;
  // Adds each single line of a listed event that may go before the others.
  void list_lines(const Event& event, std::vector<Event>& lines) const;

  // ---- stages.cpp. The event must be allowed.
  void perform(const Event& event, Memory& memory);
  // The same, for a request that the caller has at hand.
  void perform(const QueuePair& pair, const Request& request, const Event& event, Memory& memory);

  // ---- delivery.cpp
  struct Refusal {
    Status status{};
    std::string reason;
    Status receive_status = Status::success;  // If not success, the receive is taken and fails too.
    bool is_requesters = false;               // The responder notices nothing.
  };
  bool reaches_responder(const Request& request, QpId requester) const;
  // Why the responder would refuse the request now. If it takes a receive, one must be posted.
  std::optional<Refusal> refusal_at_delivery(const QueuePair& requester, const Request& request) const;
  // In place of a `deliver` that is allowed, for a reason that only the caller knows.
  void refuse_delivery(const Event& delivery, const Refusal& refusal);

  // ---- failures.cpp
  // `is_answered`: the responder is reached, and has no receive. Whether to go on is the device's rule, and
  // the clock is its caller's.
  Retries retries(const QueuePair& sender, const Request& request, bool is_answered) const;
  void kill(NodeId node);

  // ---- device.cpp. The lookups by id throw invalid-request for what does not exist.
  const DeviceTraits& traits() const { return *traits_; }
  ViolationKinds allowed() const { return allowed_; }
  void allow(ViolationKinds kinds) { allowed_ = kinds; }
  const Regions& regions() const { return regions_; }
  const std::vector<QueuePair>& qps() const { return qps_; }
  const std::vector<CompletionQueue>& cqs() const { return cqs_; }
  const std::vector<SharedReceiveQueue>& srqs() const { return srqs_; }
  // The queue pairs that have requests, in an order that depends only on what has happened.
  const InlineList<QpId, 4>& occupied() const { return occupied_; }
  const std::vector<GpuStore>& gpu_stores() const { return gpu_stores_; }
  bool exists(QpId id) const {
    return index_of(id) < qps_.size() && qps_[index_of(id)].state != QpState::absent;
  }
  bool exists(CqId id) const { return index_of(id) < cqs_.size() && cqs_[index_of(id)].exists; }
  bool exists(SrqId id) const { return index_of(id) < srqs_.size() && srqs_[index_of(id)].exists; }
  const QueuePair& qp(QpId id) const {
    if (!exists(id)) missing("queue pair");
    return qps_[index_of(id)];
  }
  const CompletionQueue& cq(CqId id) const {
    if (!exists(id)) missing("CQ");
    return cqs_[index_of(id)];
  }
  const SharedReceiveQueue& srq(SrqId id) const {
    if (!exists(id)) missing("shared receive queue");
    return srqs_[index_of(id)];
  }
  const NodeState& node(NodeId id) const;
  bool is_dead(NodeId id) const {
    return has_dead_nodes_ && index_of(id) < nodes_.size() && nodes_[index_of(id)].dead;
  }
  const ReceiveQueue& receives_of(const QueuePair& pair) const {
    return pair.spec.srq ? srqs_[index_of(*pair.spec.srq)].receives : pair.receives;
  }
  // Null once the request has left its queue. The next post gets `qp(id).requests.next_number()`.
  const Request* find(QpId id, std::uint64_t number) const {
    if (index_of(id) >= qps_.size()) return nullptr;
    const Ring<Request>& requests = qps_[index_of(id)].requests;
    return requests.holds(number) ? &requests[number] : nullptr;
  }
  std::uint32_t read_limit(const QueuePair& pair) const {
    return pair.spec.max_reads != 0 ? pair.spec.max_reads : traits_->limits.max_reads;
  }
  bool counts_reads(const QueuePair& requester, const QueuePair& responder) const {
    return read_limit(requester) != unlimited || responder.spec.max_incoming_reads != 0;
  }
  // For ever. iWARP, which has no acknowledgements to carry a refusal, never does.
  bool waits_for_receives(const QueuePair& sender) const {
    return sender.spec.service == Service::rc && sender.spec.rnr_retry == retry_for_ever &&
           !traits_->habits.completes_unacknowledged;
  }
  // What the region that takes a READ's or an atomic's result must allow.
  Rights rights_for_results() const {
    return traits_->habits.reads_need_remote_write ? Rights{Right::local_write, Right::remote_write}
                                                   : Rights{Right::local_write};
  }
  bool may_have(Fault fault) const { return faults_left_ > 0 && faults_->kinds.has(fault); }
  bool may_have_faults() const { return faults_left_ > 0; }
  void describe(Fingerprint& print) const;

 private:
  // A request, and where it is.
  struct Handle {
    QpId id;
    std::uint64_t number;
    QueuePair& pair;
    Request& request;
  };

  [[noreturn]] static void missing(const char* what);
  QueuePair& qp_to_change(QpId id) { return const_cast<QueuePair&>(qp(id)); }
  CompletionQueue& cq_to_change(CqId id) { return const_cast<CompletionQueue&>(cq(id)); }
  ReceiveQueue& receives_to_change(const QueuePair& pair) {
    return const_cast<ReceiveQueue&>(receives_of(pair));
  }
  NodeState& node_to_change(NodeId id);
  Handle handle(QpId id, std::uint64_t number) {
    QueuePair& pair = qps_[index_of(id)];
    return {id, number, pair, pair.requests[number]};
  }

  // life_cycle.cpp
  void forbid_repeats(Key key);
  void drop_finished_requests(QueuePair& pair) {
    if (pair.requests.empty()) return;
    while (!pair.requests.empty() && pair.requests.front().pending.empty()) pair.requests.pop_front();
    if (pair.requests.empty()) vacate(pair);
  }
  void vacate(const QueuePair& pair);

  // posting.cpp
  void object_to_length(const QueuePair& pair, const SendRequest& work, Site site) const;
  bool enqueue(ReceiveQueue& queue, const ReceiveRequest& work, Site site);

  // completions.cpp
  template <class Make>
  void add_entry(CqId id, bool solicited, Site site, Make make);
  void free_slots(const CqEntry& entry);
  void complete(const Handle& at);
  void notify(const Handle& at);
  void flush_receive(QpId id);
  bool repeats_event(const Event& merging) const;

  // deferred.cpp
  bool is_deferrable(const Request& request) const;
  bool follows_deferred(const Request& request) const;
  bool may_place_deferred(const Event& event) const;
  void list_deferred(QpId id, std::vector<Event>& events) const;
  void defer(const Handle& at);
  void place_deferred(const Event& event, Memory& memory);
  void end_deferred(QpId responder, DeferredRange range, Memory* memory);
  void describe_deferred(Fingerprint& print) const;

  // links.cpp
  bool share_a_nic(const QueuePair& a, const QueuePair& b) const;
  bool may_suffer(Fault fault, QpId requester, const Request& request) const;
  bool may_flap(const Event& event) const;
  void list_port_events(std::vector<Event>& events) const;
  void change_port(const Event& event);
  void suffer(const Handle& at, EventKind fault);

  // windows.cpp
  const Window& own_window(NodeId node, WindowId id) const;
  bool may_rekey(const Request& request) const;
  std::optional<std::string> bind_refusal(const QueuePair& pair, const SendRequest& work) const;
  std::optional<std::string> invalidation_refusal(const QueuePair& pair, Key key) const;
  void rekey(const Handle& at);

  // enabled.cpp
  static bool may_store(const Request& request, Span bytes);
  bool allows_other(const QueuePair& pair, const Event& event) const;
  bool is_behind_gpu_stores(const QueuePair& pair, Event event) const;
  bool may_deliver(const QueuePair& pair, QpId id, const Request& request) const;
  bool may_give_up(const QueuePair& pair, QpId id, const Request& request) const;
  bool may_read_atomically(const QueuePair& pair, std::uint64_t number) const;
  bool may_flush_receive(const QueuePair& pair) const;
  bool is_first_to_gpu(std::size_t index) const;
  bool waits_for_gpu(const QueuePair& reader, Key key) const;

  // stages.cpp
  void finish(const Handle& at, Stages stages);
  void hold_back(const Handle& at, Stage stage);
  const Region* local_region(const Handle& at, const Segment& segment, const Claim& claim);
  void read_source(const Handle& at, Span bytes, Memory* memory);
  void place(const Handle& at, Span bytes, Memory& memory);
  void read_target(const Handle& at, Span bytes, Memory& memory);
  void store_atomically(const Handle& at, Memory& memory);
  void store_result(const Handle& at, Span bytes, Memory& memory);
  void store(const QueuePair& pair, const Target& target, const Bytes& bytes, ByteCount offset,
             Memory& memory);
  void send_to_gpu(const QueuePair& pair, const Target& target, const Bytes& bytes, ByteCount offset);
  void reach_gpu(std::size_t index, Memory& memory);
  void perform_on(const Handle& at, const Event& event, Memory& memory);

  // delivery.cpp
  std::optional<Refusal> refusal_by_receive(const Request& request, const QueuePair& responder) const;
  void deliver(const Handle& at);
  void count_packets(const Handle& at);
  void take_receive(const Handle& at);
  void refuse(const Handle& at, const Refusal& refusal);
  void give_up(const Handle& at);

  // failures.cpp
  void object_to(const Request& request, Status status, const std::string& reason) const;
  void fail(const Handle& at, Status status);
  void cut_short(const Handle& at, Stages kept);
  void lose(const Handle& at);
  void enter_error(QpId id);
  void abandon_requests(QpId id);
  void forget_entries(QpId id);
  void raise(NodeId node, AsyncEventKind kind, std::size_t subject);

  const DeviceTraits* traits_;
  ViolationKinds allowed_;
  std::shared_ptr<const FaultPlan> faults_;
  std::uint32_t faults_left_;
  std::uint32_t ports_down_ = 0;
  bool has_first_release_rules_ = false;
  bool has_dead_nodes_ = false;  // It only spares a look at the node.
  Regions regions_;
  std::vector<NodeState> nodes_;
  std::vector<QueuePair> qps_;
  InlineList<QpId, 4> occupied_;
  std::vector<CompletionQueue> cqs_;
  std::vector<SharedReceiveQueue> srqs_;
  std::vector<GpuStore> gpu_stores_;
};

template <class Visit>
void Device::for_each_deferred(QpId responder, Visit visit) const {
  Event event{EventKind::place_deferred, static_cast<std::uint32_t>(responder)};
  for (const DeferredStore& store : qps_[index_of(responder)].deferred) {
    if (!store.is_over) visit(event, store);
    ++event.item;
  }
}

template <class Visit>
void Device::for_each_deferred(const CqEntry& entry, Visit visit) const {
  const Ring<DeferredStore>& stores = qps_[index_of(entry.completion.qp)].deferred;
  for (std::uint64_t number = entry.deferred.first; number < entry.deferred.first + entry.deferred.count;
       ++number) {
    if (!stores.holds(number) || stores[number].is_over) continue;
    visit(Event{EventKind::place_deferred, static_cast<std::uint32_t>(entry.completion.qp),
                number - stores.first_number()},
          stores[number]);
  }
}

// These are inline so that a caller who knows the kind of its event pays for that kind alone.

[[gnu::always_inline]] inline bool Device::allows_stage(const QueuePair& pair, const Request& request,
                                                        const Event& event) const {
  if (!request.is_due(stage_of(event.kind))) return false;
  if (!gpu_stores_.empty() && is_behind_gpu_stores(pair, event)) return false;

  switch (event.kind) {
    case EventKind::fetch: return request.unread.offers(event.bytes, false);
    case EventKind::deliver: return may_deliver(pair, id_at<QpId>(event.owner), request);
    case EventKind::place:
      return may_store(request, event.bytes) &&
             !(request.rules.has(Rule::deferrable) && follows_deferred(request));
    case EventKind::sample: return request.unread.offers(event.bytes, request.rules.has(Rule::read_order));
    case EventKind::atomic_read: return may_read_atomically(pair, event.item);
    case EventKind::result: return !request.unread.overlaps(event.bytes) && may_store(request, event.bytes);
    default: return true;
  }
}

[[gnu::always_inline]] inline void Device::perform_on(const Handle& at, const Event& event, Memory& memory) {
  switch (event.kind) {
    case EventKind::fetch: return read_source(at, event.bytes, &memory);
    case EventKind::refetch: return read_source(at, {0, at.request.size}, nullptr);
    case EventKind::deliver: return deliver(at);
    case EventKind::give_up: return give_up(at);
    case EventKind::place:
    case EventKind::place_again: return place(at, event.bytes, memory);
    case EventKind::notify: return notify(at);
    case EventKind::sample: return read_target(at, event.bytes, memory);
    case EventKind::atomic_read: return read_target(at, {0, word_size}, memory);
    case EventKind::atomic_store: return store_atomically(at, memory);
    case EventKind::result: return store_result(at, event.bytes, memory);
    case EventKind::complete: return complete(at);
    case EventKind::defer: return defer(at);
    case EventKind::lose_datagram:
    case EventKind::lose_ack:
    case EventKind::lose_link: return suffer(at, event.kind);
    default: throw std::logic_error("not an event of a request");
  }
}

[[gnu::always_inline]] inline void Device::perform(const QueuePair& pair, const Request& request,
                                                   const Event& event, Memory& memory) {
  const Handle at{id_at<QpId>(event.owner), event.item, const_cast<QueuePair&>(pair),
                  const_cast<Request&>(request)};
  perform_on(at, event, memory);
  drop_finished_requests(at.pair);
}

}  // namespace verbcheck::model
