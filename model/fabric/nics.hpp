// When each stage of a request happens. The device decides whether it may happen: a stage that is due but not
// yet allowed stalls until it is allowed.
//
// A request goes through the send engine and then waits its turn in its queue pair's lane. A lane sends one
// message at a time, as a flow; the answers to a queue pair's READs have a lane of their own.
//
// The inlining attributes in this folder are on the path that every request takes, and `noinline` keeps rare
// cases out of the flattened functions. Without them, tests/bench/fabric runs about 13% more instructions.
#pragma once

#include <set>
#include <tuple>

#include "model/device/ring.hpp"
#include "model/fabric/engines.hpp"
#include "model/fabric/faults.hpp"

namespace verbcheck::model::fabric {

// How many requests a queue pair kept in flight.
struct Window {
  QpId qp{};
  std::uint64_t requests = 0;
  std::uint64_t most_in_flight = 0;
  std::uint32_t read_limit = 0;  // Set if a READ or an atomic had to wait for it.
  double occupied = 0;           // The time with any request in flight.
  double sending_time = 0;       // What their payloads take at full speed.
  double request_time = 0;       // The sum of all requests' times in flight.
};

struct NicOptions {
  FaultTiming faults;
  // How long after its post an unreliable message is dropped for want of a receive. A NIC does not wait. But
  // real programs count on keeping up with a stream, which a thread that the seed holds back cannot.
  double datagram_patience = 0;
};

// Which requests Nics::hasten finishes early.
enum class Haste : std::uint8_t {
  delivered,
  departed,  // Messages that have completed but not arrived. They arrive or are given up.
  all,       // As far as they get without giving up.
  all_or_give_up,
};

class Nics final : public AlarmHandler {
 public:
  Nics(World& world, NicOptions options);

  // ---- What threads do
  // The device has new ones.
  void add_queue_pairs() { pairs_.resize(world_.device().qps().size()); }
  // The same. Where ids depend on the order of threads, `name` stands for the queue pair in the keys of
  // choices.
  void created(QpId qp, std::uint64_t name);
  // Returns the number to ring the doorbell with.
  std::uint64_t posted(QpId qp);
  void ring_doorbell(QpId qp, std::uint64_t end, bool chained);
  void posted_receive(QpId qp);
  void posted_receive(SrqId srq);
  // It was connected, drained, reset or destroyed, or is about to be.
  void recover_soon(QpId qp);
  // The device is about to kill it.
  void recover_soon(NodeId node);

  // Something will happen without a thread's help.
  bool is_busy() const { return alarms_ > 0; }
  // Polls may store to memory.
  bool is_port_up(std::size_t port) const { return !ports_down_.contains(port); }
  // Nothing is due. Tries again all that is stalled, and returns whether there was any.
  bool release_stalled();
  std::vector<Window> windows() const;
  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;

  // ---- haste.cpp: for a call that cannot wait. Stages happen now, whatever their times. Returns whether any
  // did.
  bool hasten(QpId qp, Haste haste);
  // A copy of Device::occupied, which `hasten` changes.
  std::vector<QpId> occupied() const;

  // ---- outages.cpp
  // Lets one fault happen now, if the chooser has one left. Loss waits for the next message that it can take.
  // Returns false if no further one can.
  bool force_fault(std::uint64_t number);
  bool is_cut_off(QpId qp, QpId responder) const { return outage_end(qp, responder) > world_.now(); }
  std::uint64_t fault_chances() const { return fault_pace_.chances(); }
  const std::vector<InjectedFault>& faults() const { return faults_; }

 private:
  enum class Step : std::uint32_t {
    // Of one request.
    fetch,
    deliver,
    place,
    notify,
    sample,
    atomic,
    result,
    complete,
    complete_early,  // Ahead of the request's own steps, which then have nothing left to do.
    atomic_store,    // Only if it is late.
    place_again,
    sent,
    answered,
    // Of a queue pair.
    send_next,
    answer_next,
    recover,
    reach_gpu,
    port_up,
  };

  // A request, from its post until its completion is due and it has left the device.
  struct Flight {
    const Route* route = nullptr;  // That of its payload.
    double posted = 0;
    double ready = 0;         // For its lane.
    double fetching = 0;      // The part of that wait that it takes to reach the payload.
    double lookups = 0;       // Of its pages, and the pause before an ordered last line.
    double queued_until = 0;  // Its last byte gets past the queues of switches no sooner.
    double held_until = 0;    // Its completion comes no sooner.
    // The stages for which the chooser has been asked.
    Stages asked_delay;
    Stages asked_split;
    Stages asked_fault;
    std::uint8_t refusals = 0;
    std::uint8_t timeouts = 0;
    bool has_lost_link = false;  // Its last attempt was lost on a link that was down.
    bool holds_read = false;
    bool over = false;
  };

  struct Lane {
    bool busy = false;  // It is sending, or an alarm will look at it again.
    bool gated = false;
    double free_at = 0;
  };

  // A request that will be repeated for ever, until its responder takes it.
  struct Refused {
    std::uint64_t number;
    double since;
    double period;
  };

  struct QpTiming {
    Ring<Flight> flights;  // Numbered as the device numbers its requests.
    std::uint64_t announced = 0;
    std::uint64_t next_to_send = 0;
    Lane requests;
    Lane answers;
    Ring<std::uint64_t> unanswered;
    std::uint32_t reads = 0;
    std::uint32_t stalled = 0;
    bool recovering = false;
    std::array<const Route*, 2> last_routes{};  // Of a message, and of an answer.
    std::optional<ResourceId> pacing;
    std::optional<ResourceId> retrying;
    Window window;
    std::uint64_t in_flight = 0;
    double occupied_since = 0;

    std::optional<RequestName> first_request;  // Set by `created`: its name, and its number in the device.
    std::uint64_t next_to_flush = 0;
    std::vector<Refused> refused;
    std::optional<QpId> refused_sender;  // The last that had to wait for a receive of this one.
    bool waits_for_srq = false;
    double down_until = 0;                        // Its link.
    std::optional<std::uint64_t> unacknowledged;  // The request whose acknowledgement was lost.
  };

  struct RequestRef {
    QpId qp;
    std::uint64_t number;
  };

  // A request with all that is kept about it, so that a step looks it up once. A post makes it stale.
  struct Handle : RequestRef {
    QpTiming& pair;
    const QueuePair& queue;
    Flight& flight;
    const Request* request;  // Null if it had already left the device.

    bool is_pending(Stage stage) const { return request != nullptr && request->pending.has(stage); }
  };

  // An atomic that has read its word and is late with the store. It keeps others of its NIC out.
  struct OpenAtomic {
    std::size_t port;
    RequestRef holder;
    std::vector<RequestRef> waiting;
  };

  // A late stage, while the chooser is explaining and nothing has passed it yet.
  struct LateStage {
    Cause cause;
    RequestRef ref;
    double posted;
    double until;
  };

  QpTiming& pair_of(QpId qp) { return pairs_[index_of(qp)]; }
  Flight& flight_of(RequestRef ref) { return pair_of(ref.qp).flights[ref.number]; }
  const QueuePair& queue_of(QpId qp) const { return world_.device().qps()[index_of(qp)]; }
  [[gnu::always_inline]] Handle handle(RequestRef ref) {
    QpTiming& pair = pair_of(ref.qp);
    const QueuePair& queue = queue_of(ref.qp);
    return {ref, pair, queue, pair.flights[ref.number],
            queue.requests.holds(ref.number) ? &queue.requests[ref.number] : nullptr};
  }
  // Null unless that stage of the request is still pending.
  const Request* pending(RequestRef ref, Stage stage) const {
    const Ring<Request>& requests = queue_of(ref.qp).requests;
    const bool is_pending = requests.holds(ref.number) && requests[ref.number].pending.has(stage);
    return is_pending ? &requests[ref.number] : nullptr;
  }
  // The caller must schedule the alarm, since it is counted here.
  Alarm alarm_for(Step step, RequestRef ref) {
    ++alarms_;
    return {this, static_cast<std::uint32_t>(step), static_cast<std::uint32_t>(ref.qp), ref.number};
  }
  [[gnu::always_inline]] void at(double time, Step step, RequestRef ref) {
    world_.event_queue.at(time, alarm_for(step, ref));
  }
  [[gnu::always_inline]] void after(double delay, Step step, RequestRef ref) {
    at(world_.now() + world_.jittered(delay), step, ref);
  }
  void mark(RequestRef ref, RequestPhase phase) {
    if (Timeline* timeline = world_.timeline()) add_mark(*timeline, ref, phase);
  }
  // A call that got the event's address would keep it out of registers, and its kind unknown.
  [[gnu::always_inline]] void perform(const Event& event, const Handle& of) {
    if (!late_stages_.empty()) note_passing(event.kind, of);
    world_.happen(of.queue, *of.request, event);
    if (may_have_errors_ || world_.watches.has_had_nodes() || !stalled_.empty() ||
        !world_.device().gpu_stores().empty())
      follow_up(of.qp, of.request->responder);
  }
  // For any event of a request.
  void perform(const Event& event);
  void sent(RequestRef ref);
  void answered(RequestRef ref);
  void add_mark(Timeline& timeline, RequestRef ref, RequestPhase phase) const;
  RequestName request_name(RequestRef ref);
  std::string describe(RequestRef ref);
  CauseSite post_of(RequestRef ref, std::string role) const;

  // ---- sending.cpp
  Endpoint responder_endpoint(const Request& request, const Endpoint& own, const Route* last) const;
  const Route& route_of(const Handle& of);
  void prepare(const Handle& of, double arrival);
  double lookup_time(const Request& request) const;
  bool is_ready(Lane& lane, Step step, const Handle& of);
  bool is_gated(const Handle& of);
  void send_next(QpId qp);
  void answer_next(QpId qp);
  void pace(Lane& lane, QpId qp, double time);
  // `following` messages, taken to be of the same size, wait in the lane behind this one.
  void transmit(Lane& lane, Step done, const Handle& of, ByteCount size, double gap, std::uint64_t following);
  double travel_time(const Flight& flight, ByteCount size) const;

  // ---- stages.cpp
  // Makes the stage happen unless it is over already, and returns true; or stalls `step`.
  bool pass(Stage stage, Step step, const Handle& of);
  // The event for what is left of a stage. After a split, that is one stretch.
  [[gnu::always_inline]] static Event event_for(Stage stage, RequestRef ref, const Request& request) {
    const bool reads = stage == Stage::fetch || stage == Stage::sample;
    const bool stores = stage == Stage::place || stage == Stage::result;
    const Span bytes = reads ? *request.unread.begin() : stores ? *request.unstored.begin() : Span{};
    return {event_of(stage), static_cast<std::uint32_t>(ref.qp), ref.number, {bytes.begin, bytes.end}};
  }
  void fetch(RequestRef ref);
  void deliver(RequestRef ref);
  bool deliver_or_wait(RequestRef ref);
  void change_window(RequestRef ref);
  void receive_message(const Handle& of);
  void await_no_answer(RequestRef ref, double taken);
  void receive_read(RequestRef ref);
  void place(RequestRef ref);
  void place_again(RequestRef ref);
  void notify(RequestRef ref);
  void sample(RequestRef ref);
  void execute_atomic(RequestRef ref);
  void close_atomic(RequestRef ref);
  void store_result(RequestRef ref);
  bool make_entry(Step step, const Handle& of);
  void complete(RequestRef ref);
  void complete_early(RequestRef ref);
  void end_flight(const Handle& of);
  void release_read(RequestRef ref);
  void added_entry(CqId cq);
  void wake_readers(Stage stage, const Request& request);
  // For any allowed event of the request, outside its own steps.
  void perform_now(const Event& event, const Request& request);

  // ---- waiting.cpp
  void follow_up(QpId requester, QpId responder);
  void tell_both_ends(QpId requester, QpId responder);
  bool push_through(Stage stage, RequestRef ref);
  void stall(Step step, RequestRef ref);
  void wake_stalled(QpId qp);
  void retry(RequestRef ref, const Request& request);
  bool waits_for_receive(RequestRef ref);
  double retry_period(RequestRef ref, const Request& request, Nanoseconds timer);
  void charge_retry(QpId qp, double time);
  void await_responder(RequestRef ref, const Request& request);
  void wake_refused(QpId qp);
  void recover(QpId qp);
  void flush_requests(QpId qp);
  void reach_gpu(std::uint64_t count);

  // ---- delays.cpp. Those that return true have set `step` for later.
  bool is_late(Stage stage, Step step, RequestRef ref);
  bool is_split(Stage stage, Step step, RequestRef ref);
  bool stores_again(RequestRef ref);
  void defer_store(RequestRef ref);
  void explain_lateness(const ChoiceKey& key, RequestRef ref, const std::string& what, double time);
  void note_passing(EventKind kind, RequestRef ref);

  // ---- haste.cpp
  bool hasten(RequestRef ref, bool may_give_up);

  // ---- outages.cpp. Those that return true have scheduled or ended `step`.
  bool meets_fault(Stage stage, Step step, RequestRef ref);
  ChoiceKinds possible_faults(Stage stage, RequestRef ref);
  bool is_exposed(QpId qp, QpId responder) const;
  std::uint64_t draw_fault(ChoiceKind kind, Random& random) const;
  void inject(const Decision& fault, QpId qp, QpId responder, std::optional<RequestRef> ref);
  std::string inject_loss(ChoiceKind kind, RequestRef ref);
  double outage_end(QpId qp, QpId responder) const;
  void set_link(QpId qp, QpId responder, double down_until);
  bool times_out(Step step, RequestRef ref, double outage_end);
  void bring_up(NodeId host, std::uint32_t nic);

  World& world_;
  NicOptions options_;
  Engines engines_;
  Reordering reordering_;
  FaultPace fault_pace_;
  std::uint64_t alarms_ = 0;
  std::vector<QpTiming> pairs_;
  std::set<std::tuple<QpId, Step, std::uint64_t>> stalled_;
  std::map<SrqId, std::vector<QpId>> srq_waiters_;
  std::vector<OpenAtomic> open_atomics_;
  std::vector<LateStage> late_stages_;
  std::map<std::size_t, double> ports_down_;  // Until when.
  std::vector<InjectedFault> faults_;
  std::vector<ChoiceKind> forced_losses_;
  bool may_have_errors_ = world_.layout.allowed.has(ViolationKind::completion_error);
  std::uint64_t gpu_stores_timed_ = 0;
  std::uint64_t gpu_stores_done_ = 0;
};

}  // namespace verbcheck::model::fabric
