#pragma once

#include <deque>

#include "model/check/reduction/future.hpp"

namespace verbcheck::model {

// Adds to a Future what the NICs may do, for queued requests and for those that threads may post. A stage is
// left out only if the device's `needs` make it wait for a held move. When one of its inputs changes,
// `settle` goes through the queues again.
class NicFuture {
 public:
  // Identifies a post, since one execution can make several.
  struct Poster {
    ThreadId thread{};
    std::uint32_t ordinal = 0;
    std::uint32_t in_chain = 0;

    bool operator==(const Poster&) const = default;
  };

  // ---- nic_future.cpp
  void start(const Execution& state, const EnabledMoves& enabled, const Held& held, Future& future);
  void post(QpId id, const SendRequest& work, const Poster& poster);
  void post(const MayAccess::Post& post);
  void settle();
  // The held move has been made. If it goes to a GPU, it has not arrived, until `let_arrive`.
  void release();
  void let_arrive();
  // Some store stays on its way to a GPU of the node.
  bool holds_gpu_of(NodeId node) const;

  // ---- nic_receives.cpp. Without `request`, there may be any number of receives, into `ranges`.
  void post_receive(std::uint32_t queue, std::span<const MayAccess::Range> ranges,
                    const ReceiveRequest* request);
  void arm(SrqId id);

  // ---- nic_failures.cpp
  void add_key(BufferId buffer, bool may_be_relaxed);
  void remove_key(BufferId buffer, Span span);
  void connect(QpId id, QpId peer);
  void change(QpId id, op::QpChange change);

 private:
  static constexpr std::uint64_t never = ~std::uint64_t{0};
  using Nic = std::pair<NodeId, std::uint32_t>;

  // What has been added to the future for a request, so that nothing is counted twice.
  struct Entered {
    Stages stages;
    bool has_entry = false;
    bool has_repeats = false;
    bool is_repeated = false;  // A READ that is carried out again, or a UC message that is cut short.
    std::uint64_t send_entry = 0;
    std::uint64_t receive_entry = 0;
  };

  // A request that a thread may post. With `any_of`, it stands for any number of those.
  struct Foreseen {
    QpId id{};
    Request request;
    Poster poster;
    const MayAccess::Post* any_of = nullptr;
    Entered entered;
  };

  // The constraints that the earlier requests of a queue put on the next one.
  struct Earlier {
    Stages stuck;  // Stages that cannot end, though some of their lines may come.
    std::uint32_t takers = 0;
    std::uint64_t send_entry = 0;
    std::uint64_t receive_entry = 0;
  };

  struct QpFuture {
    Earlier queued;
    std::size_t first_entered = 0;
    std::uint64_t fails_from = never;  // Requests from this number on may fail, or be flushed.
    std::optional<QpId> peer;          // Now, or once it is connected.
    std::optional<QpId> unnotified;    // The responder of a message whose notify is stuck.
    bool may_close = false;            // It may leave the ready state.
    bool may_connect = false;
    bool is_starved = false;  // A request waits for a receive that nobody posts yet.
    bool is_outdated = true;
    std::uint64_t accepted_entry = 0;  // Of a message that it has accepted, and so notifies before a flush.
    std::uint32_t flushed = 0;
  };

  struct Demand {
    Tally takers;
    Tally supply;  // Receives that are posted, or may be.
    ByteCount longest_send = 0;
    bool has_send = false;      // Among the takers.
    bool is_written = false;    // By a SEND that is not delivered yet.
    bool is_impatient = false;  // A message may fail while it waits for a receive.
    bool is_cleared = false;    // Receives may be flushed, or put back.
    bool is_armed = false;
    std::uint32_t receives_written = 0;
    // Where all its receives have one id, a completion is known without knowing which receive it takes.
    std::optional<std::uint64_t> id;
    bool ids_differ = false;
    std::optional<CqId> relies_on_id;
  };

  struct FutureReceive {
    std::uint32_t queue;
    PossibleStore store;
    bool is_entered = false;
  };

  // The first request of a queue pair to take from a receive queue.
  struct Taker {
    std::uint32_t queue;
    QpId id;
    QpId responder;
    std::uint64_t number;
  };

  // The request that is being analysed. All foreseen requests have the queue's next number.
  struct Subject {
    QpId id;
    std::uint64_t number;
    const QueuePair& pair;
    const Request& request;
    const Foreseen* foreseen;
    Entered& entered;
    Rules rules;
    Stages pending;
    Stages held;
    Stages acting;  // Stages that may have events, or are held.
    Stages stuck;

    const MayAccess::Post* any_of() const { return foreseen != nullptr ? foreseen->any_of : nullptr; }
    std::uint32_t count() const { return any_of() != nullptr ? Tally::many : 1; }
    bool is_reliable() const { return pair.spec.service == Service::rc; }
    bool does(Stage stage) const { return acting.has(stage) && !held.has(stage); }
  };

  // nic_future.cpp
  void note_held_locks();
  Foreseen& foresee(QpId id);
  void follow(QpId id);
  void follow(Foreseen& foreseen);
  void follow(Subject& subject, Earlier& earlier);
  Stages held_stages(QpId id, std::uint64_t number) const;
  Rules surest_rules(const Subject& subject) const;
  void find_reach(Subject& subject, const Earlier& earlier);
  bool is_locked_out(const Subject& subject, Stage stage) const;
  void note_stages(const Subject& subject, Stages fresh);
  void note_completion(Subject& subject, Earlier& earlier);
  const QueuePair* responder_of(const Subject& subject) const;
  void outdate_all();

  // nic_bytes.cpp
  void note_deferred(QpId responder);
  void note_gpu_stores();
  void note_bytes(const Subject& subject, Stages fresh);
  void note_queued_bytes(const Subject& subject, Stages fresh);
  void note_foreseen_bytes(const Subject& subject, Stages fresh);
  void note_lines(const Subject& subject, Stage stage, const SpanSet& left, bool upwards);
  void note_part(QpId id, Stage stage, const Request& request, Span bytes, bool is_own);
  void note_repeats(const Subject& subject);
  void note_read(const QueuePair* reader, BufferId buffer, Span span);
  void note_store(const QueuePair* writer, const PossibleStore& store);
  bool holds_gpu_of(const QueuePair& pair) const;

  // nic_receives.cpp
  void find_supplies();
  const ReceiveQueue& receives(std::uint32_t queue) const;
  bool is_starved(const Subject& subject, const Earlier& earlier);
  bool waits_for_ever(const Subject& subject) const;
  void note_taker(const Subject& subject);
  void note_notification(Subject& subject, Earlier& earlier, bool is_fresh);
  std::optional<std::uint64_t> receive_id(const Subject& subject, const Earlier& earlier);
  std::optional<std::uint64_t> common_id(QpId id);
  void note_id(Demand& demand, std::optional<std::uint64_t> id);
  void settle_receives(std::uint32_t queue);
  bool may_refuse_sends(std::uint32_t queue) const;
  void settle_flushes(QpId id);
  bool can_overrun(CqId id) const;

  // nic_failures.cpp
  void note_node_faults();
  void note_failures(Subject& subject, const Earlier& earlier);
  void note_link_faults(Subject& subject, const Earlier& earlier);
  void note_lost_ack(Subject& subject);
  void note_lost_datagram(Subject& subject);
  void note_second_delivery(Subject& subject);
  void check_delivery(const Subject& subject);
  void check_local_keys(const Subject& subject, Rights rights);
  bool may_deny(Segment segment, const Claim& claim) const;
  void note_refusal(QpId id, std::uint64_t number, QpId responder);
  void note_failure(QpId id, std::uint64_t number);
  void cancel_from(QpId id, std::uint64_t number);
  void enter_error(QpId id);
  void close(QpId id);
  bool is_flush_unseen(QpId id) const { return harmless_ != nullptr && harmless_->owner == resource(id); }
  bool may_be_cancelled(const Subject& subject) const;

  const Execution* state_ = nullptr;
  const Device* device_ = nullptr;
  const Held* held_ = nullptr;
  Future* future_ = nullptr;
  const Event* harmless_ = nullptr;  // See harmless_fetch.
  Move released_;
  bool errors_are_allowed_ = false;
  bool ports_may_flap_ = false;
  bool may_be_relaxed_ = false;

  std::vector<QpFuture> qps_;
  std::vector<Entered> entered_;   // Of the queued requests.
  std::deque<Foreseen> foreseen_;  // Only the first `foreseen_count_`; the rest keep their memory.
  std::size_t foreseen_count_ = 0;
  std::vector<std::uint32_t> next_ordinals_;  // By thread.
  std::vector<Demand> demands_;
  std::vector<FutureReceive> future_receives_;
  std::vector<std::pair<std::uint32_t, std::optional<Segments>>> future_rooms_;  // If errors are allowed.
  std::vector<Taker> takers_;
  std::vector<BufferId> rekeyed_;
  std::vector<Nic> locked_nics_;
  std::vector<Nic> held_gpu_queues_;
  std::vector<PossibleStore> behind_gpu_queues_;
};

}  // namespace verbcheck::model
