// The NICs as verbs programs see them. It turns their calls and records into the device model's, and the
// model's completions and events into theirs. Every rule of order and of queues is the model's, and every
// time is the timed engine's.
#pragma once

#include <deque>
#include <functional>
#include <set>

#include "exec/device/cluster.hpp"
#include "exec/device/history.hpp"
#include "exec/device/notice_pipe.hpp"
#include "exec/device/process_memory.hpp"
#include "exec/device/span_index.hpp"
#include "exec/device/table.hpp"
#include "exec/wire/cm.hpp"
#include "model/fabric/nics.hpp"

namespace verbcheck::exec {

// Any member may throw Caught, and so may an alarm of its event queue. Times are simulated nanoseconds.
class VerbsDevice final : model::fabric::AlarmHandler {
 public:
  struct Setup {
    DeviceTraits traits;
    model::Costs costs;
    ViolationKinds allowed;
    Cluster cluster;
    // Those that the user has asked for, also while a script has none left: the library makes more calls for
    // some, and a shrunk run must not differ in that.
    model::ChoiceKinds faults;
    model::Timeline* timeline = nullptr;  // Gets the marks of requests.
  };

  struct Reply : Answer {
    std::vector<Descriptor> attached;
    double cost = 0;       // How long the call takes its thread.
    bool blocked = false;  // Only `cost` counts. Ask again once take_changed() has had the context.
  };

  // Where a context is opened.
  struct Opener {
    std::uint32_t node = 0;
    std::uint32_t process = 0;  // The same in every run, unlike its pid. 0 is the command itself.
  };

  // ---- verbs_device.cpp
  VerbsDevice(const Setup& setup, Findings& findings, model::Chooser& chooser);
  Board& board() const { return *reinterpret_cast<Board*>(board_mapping_.data()); }
  const Descriptor& doorbell() const { return doorbell_; }
  // The only clock. The caller rings its alarms, and may add its own.
  model::fabric::EventQueue& event_queue() { return world_.event_queue; }

  Reply devices_of(std::uint32_t node) const;  // The answer to call::ListDevices.
  // The reply's value is the context, which the caller adds to the findings.
  Reply open(AddressSpace space, Opener opener);
  // Frees all that the context has, as the kernel does when a process dies.
  void close(NodeId context);
  // It reads the journal first.
  Reply answer(NodeId context, const Call& call);
  const Port& port_of(NodeId context) const { return contexts_[index_of(context)].port; }
  Port port_at(std::uint32_t node, std::uint32_t nic) const;
  std::uint64_t contexts() const { return devices_opened_; }

  // ---- posts.cpp. For the end of a thread's turn, with the clock at its start. Returns the time that its
  // posts and polls take.
  double read_journal();
  std::uint64_t requests() const { return requests_; }

  // ---- entries.cpp. Lets the processes see all stores, completions and events so far.
  void flush();
  // Rises whenever a process's memory, CQs or events change, even before the flush, or a blocked call can go
  // on.
  std::uint64_t changes() const { return memory_.changes(); }
  // The contexts for which it has risen since the last call.
  std::vector<NodeId> take_changed() { return memory_.take_changed(); }
  // The CQs that have got entries since the last call.
  void take_filled(std::vector<Handle>& cqs) {
    cqs.clear();
    cqs.swap(filled_cqs_);
  }
  // Whether a poll after the next flush would find nothing. False for a CQ that is gone.
  bool is_empty(Handle cq) const;
  // Rises with each event for a completion channel or for a context, even before the flush.
  std::uint64_t notices() const { return notices_; }
  // A request or a port will do more without a thread's help.
  bool in_flight() const { return nics_.is_busy() || timers_ > 0; }

  // ---- effects.cpp. Lets the requests that have been delivered finish at once, and flushes.
  void settle();
  // The contexts whose processes a dead-peer fault has taken since the last call. The caller kills those.
  std::vector<NodeId> take_victims() { return std::exchange(victims_, {}); }
  // The latest steps, if the chooser is explaining.
  const std::deque<RequestStep>& history() const { return history_; }

  // ---- stalls.cpp. Unpolled entries, stuck requests, posted receives, and the peers that have gone.
  struct Waiting {
    std::string message;
    std::vector<Clue> clues;
  };
  std::vector<Waiting> what_waits() const;

  // ---- iwarp.cpp. There the kernel connects the queue pairs, and each connection is a TCP stream.
  struct StreamEnd {
    cm::Id id{};
    cm::Terms terms;
  };
  // Whether the terms name a queue pair of their port that has never been connected.
  bool is_idle(const cm::Terms& terms) const;
  // Both must be idle. The passive end can send at once, and the active end after `start_sending`.
  void open_stream(const StreamEnd& active, const StreamEnd& passive);
  void start_sending(const cm::Terms& active);
  // What has been sent arrives, and then both queue pairs enter the error state.
  void close_stream(const cm::Terms& one, const cm::Terms& other);
  // It is told of each end whose queue pair has failed or gone, and must not call the device.
  void watch_streams(std::function<void(cm::Id)> watcher) { stream_watcher_ = std::move(watcher); }

 private:
  // What the timed engine needs of us. Each context is a node of the device model.
  class Surroundings final : public model::fabric::World {
   public:
    Surroundings(VerbsDevice& owner, model::Timeline* timeline);
    using World::add_host;

    BufferId buffer_of(model::PagesId pages) const override { return id_at<BufferId>(index_of(pages)); }
    std::vector<NodeId> mortal_nodes(NodeId requester, NodeId responder) const override;
    bool may_flap(const model::QueuePair&) const override { return true; }
    void set_port(NodeId host, std::uint32_t nic, bool is_up) override;
    std::string qp_name(QpId qp) const override;
    std::string node_name(NodeId node) const override;

   private:
    void perform(const model::Event& event) override { owner_.perform(event); }

    VerbsDevice& owner_;
  };

  enum class Timer : std::uint32_t { doorbell, chain_doorbell, end_of_lingering };

  // The pages of a region that is registered.
  struct Pin {
    model::Span span;
    Key known_as{};
    Caller registered_by;
    bool is_backed = false;
    OldPages old_pages;
  };

  struct Context {
    std::optional<NoticePipe> async_events;  // While it is open.
    Port port;
    std::uint32_t process = 0;
    std::map<Key, Pin> pins;  // By the device's key.
    SpanIndex pinned_spans;   // With the keys that programs know.
    std::map<Handle, double>
        lingering;  // Until when the call that takes a queue pair down waits. `none`: Close.
    std::optional<ShadowMap> shadow;
    std::multiset<std::uint32_t> addressed_ports;  // On EFA, one for each address handle.
    bool has_async_events = false;                 // That are yet to be flushed.
  };

  struct Process {
    std::uint64_t qps = 0;  // Created so far.
    std::uint64_t allocations = 0;
    ByteCount pinned = 0;
  };

  struct Channel {
    Handle handle{};
    NodeId context{};
    NoticePipe pipe;
  };

  struct Cq {
    Handle handle{};
    NodeId context{};
    Handle channel{};
    Site created_at = Site::none;
    CompletionRing ring;
    std::uint64_t polled = 0;
    std::uint64_t added = 0;
    bool is_flushed = true;
  };

  struct Srq {
    Handle handle{};
    NodeId context{};
    std::uint32_t receives = 0;  // Posted so far.
  };

  // Since when a send queue has been full in the same way.
  struct Stall {
    double since = 0;
    std::uint64_t polled = 0;
    std::uint32_t sends = 0;
    bool awaits_poll = false;

    bool is_like(const Stall& other) const {
      return polled == other.polled && sends == other.sends && awaits_poll == other.awaits_poll;
    }
  };

  struct Qp {
    Handle handle{};
    NodeId context{};
    Site created_at = Site::none;
    Site connected_at = Site::none;
    ibv_qp_attr attributes{};
    std::uint32_t sends = 0;  // Posted so far.
    std::uint32_t receives = 0;
    std::optional<Stall> full;
    cm::Id stream{};  // On iWARP, while it is connected.
  };

  // The queue pair that had the number which a program named, whether or not its address leads there.
  struct Peer {
    Handle qp{};
    NodeId context{};
    Site created_at = Site::none;
  };

  // What goes with a request of the device.
  struct Post {
    NodeId context{};
    Handle qp{};
    std::uint64_t serial = 0;  // Among the run's requests.
    std::optional<Peer> peer;
    SourcePrint source;
    ibv_ah_attr route{};  // A datagram's.
    std::vector<std::byte> payload;
    bool peer_was_destroyed = false;  // On EFA, before the post. There is then no `peer`.
  };

  // Its posts are numbered as in the device. Some outlive their queue pair.
  struct SendQueue {
    Handle qp{};
    model::Ring<Post> posts;
    std::optional<Peer> peer;
  };

  // A small SEND that waits for the poll of its completion.
  struct DeferredSend {
    InlineList<model::Target, 1> targets;
    std::vector<std::byte> payload;
  };

  // The requests whose doorbell is yet to be rung.
  struct Chain {
    QpId qp{};
    std::uint64_t end = 0;
    std::uint32_t length = 0;
  };

  struct Region {
    ByteCount shift = 0;  // From the addresses that requests use to the process's.
    Caller registered_by;
    std::optional<Caller> removed_by;
    Key successor = Key::invalid;  // What the key stands for since ibv_rereg_mr.
    std::uint32_t window_key = 0;  // What programs call it, if it is a window's.
  };

  // ---- verbs_device.cpp, ports.cpp and queues.cpp
  Reply serve_or_refuse(NodeId context, const Call& call);
  // These come before there is a context; see `devices_of` and `open`.
  template <class Asked>
  Reply serve(Caller, const Asked&) requires is_any_of<Asked, call::ListDevices, call::Open> {
    throw CallRefused{EPROTO, "the context is open already"};
  }
  Reply serve(Caller caller, const call::Close&);
  Reply serve(Caller, const call::CatchUp&) { return {}; }
  Reply serve(Caller caller, const call::ChooseDevice& asked);
  Reply serve(Caller caller, const call::QueryPort&);
  Reply serve(Caller, const call::AllocateDomain&) { return {}; }
  Reply serve(Caller caller, const call::CreateChannel&);
  Reply serve(Caller caller, const call::DestroyChannel& asked);
  Reply serve(Caller caller, const call::CreateCq& asked);
  Reply serve(Caller caller, const call::ResizeCq& asked);
  Reply serve(Caller caller, const call::ArmCq& asked);
  Reply serve(Caller caller, const call::DestroyCq& asked);
  Reply serve(Caller caller, const call::CreateSrq& asked);
  Reply serve(Caller caller, const call::ArmSrq& asked);
  Reply serve(Caller caller, const call::QuerySrq& asked);
  Reply serve(Caller caller, const call::DestroySrq& asked);
  Reply serve(Caller caller, const call::CreateQp& asked);
  Reply serve(Caller caller, const call::ModifyQp& asked);
  Reply serve(Caller caller, const call::QueryQp& asked);
  Reply serve(Caller caller, const call::DestroyQp& asked);
  Reply serve(Caller caller, const call::AskForRoom& asked);
  ibv_qp_state state_of(const Qp& qp) const;
  void connect(const Qp& qp);
  bool lingers(NodeId context, Handle qp);
  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;
  void set_timer(double time, Timer timer, std::size_t owner, std::uint64_t item);
  void change_port(NodeId context, bool is_up);
  void kill_process(NodeId context);
  void risk_failure(Caller caller, std::string_view verb);
  std::uint64_t faults_so_far() const { return nics_.faults().size() + failed_calls_; }
  void take_down(Caller caller, const Qp& qp, op::QpChange change);
  bool is_open(NodeId context) const { return contexts_[index_of(context)].async_events.has_value(); }

  // ---- iwarp.cpp
  Reply modify_on_iwarp(Caller caller, Qp& qp, const call::ModifyQp& asked);
  void look_for_broken_stream(QpId id);
  void report_end_of_stream(Qp& qp);

  // ---- efa.cpp
  Reply serve(Caller caller, const call::CreateAddressHandle& asked);
  Reply serve(Caller caller, const call::DestroyAddressHandle& asked);
  bool is_srd(const QpSpec& spec) const { return link_ == LinkType::efa && spec.service == Service::rc; }
  bool has_address_of(NodeId context, NodeId other) const;
  void perform_on_efa(const model::Event& event, const Post& post);
  void wake_srd_senders(QpId receiver);
  void adapt_to_efa(CompletionRing::Entry& entry, const Completion& completion, const Post* sender) const;

  // ---- regions.cpp
  Reply serve(Caller caller, const call::Register& asked);
  Reply serve(Caller caller, const call::Reregister& asked);
  Reply serve(Caller caller, const call::Deregister& asked);
  Reply serve(Caller caller, const call::CopyPages& asked);
  Reply serve(Caller caller, const call::ReleasePages& asked);
  Key device_key(Key known) const;
  Key enrol(Caller caller, const call::Register& asked);
  void withdraw(Caller caller, Key key);
  void unpin(NodeId context, Key key);
  Pin* pin_of(Key key);
  // Of all contexts of the same process. `visit` also gets the part of the region that is among the pages.
  void for_each_pin(NodeId context, const call::Pages& pages,
                    const std::function<void(Pin&, model::Span)>& visit);
  void check_not_freed(const model::Event& event, const model::Request& request, Caller poster);
  void divert_to_old_pages(const model::Event& event, const model::Request& request, Caller poster);
  void report_old_pages(const model::Event& event, const model::Request& request, Caller poster,
                        const Pin& pin, model::Span addresses);

  // ---- windows.cpp
  Reply serve(Caller caller, const call::AllocateWindow& asked);
  Reply serve(Caller caller, const call::FreeWindow& asked);
  void address_binding(SendRequest& request, const record::Send& send, NodeId context);

  // ---- posts.cpp
  void store_deferred_send(std::uint64_t serial, Caller poller);
  void take(const record::Send& send, Payload payload);
  void take(const record::Receive& receive, Payload payload);
  void take(const record::Polled& polled, Payload);
  void take(const record::Stack& stack, Payload payload);
  void take(const record::Refused& refused, Payload payload);
  static void take(const record::Misuse& misuse, Payload payload);
  void address(SendRequest& request, const record::Send& send, const Qp& qp, Post& post);
  void ring_doorbell();
  ReceiveRequest receive_of(const record::Receive& receive, Payload payload, NodeId context);
  bool takes_posts(QueueKind kind, const Qp& qp) const;
  std::uint32_t offer_room(QueueKind kind, Handle queue);

  // ---- stalls.cpp
  void check_drains(Caller caller, Qp& qp);
  std::optional<Waiting> stuck_request(QpId id) const;

  // ---- effects.cpp
  void perform(const model::Event& event);
  void perform_for_request(const model::Event& event, Post& post);
  void perform_or_blame(const model::Event& event, const Post& post);
  void let_fail(Caught caught, bool excused, const std::function<void()>& again);
  void remember(const std::optional<model::Event>& event, const Post& post, const model::Request& request);
  void check_source(const model::Request& request, const Post& post) const;
  void report_unmapped(Caller poster);
  void finish_stores();
  void write_route_header(const Segments& room, const ibv_grh& header);
  // For a call of that context. They fail it if its process turns out to have died.
  bool hasten(NodeId context, model::fabric::Haste haste, const std::function<bool(QpId)>& chosen);
  void finish_delivered(NodeId context);

  // ---- diagnosis.cpp
  Caught diagnose(const Violation& violation, const model::Event& event, const Post& post) const;
  void blame_key(Key key, NodeId user, std::string_view whose, std::string& reason,
                 std::vector<Clue>& clues) const;
  std::string why_undeliverable(QpId id, const Post& post, const model::Request& request) const;
  std::string what_became_of(const Peer& peer) const;  // Empty while it is there.
  std::string device_name(NodeId context) const;

  // ---- entries.cpp
  void copy_entries(CqId id, const Post* sender = nullptr);
  void purge_entries(CqId id, Handle qp, Caller caller);
  void look_for_async_events(NodeId context);
  void send_async_events(NodeId context);
  void note_change(NodeId context) { memory_.note_change(context); }

  const DeviceTraits traits_;
  const model::Costs costs_;
  const ViolationKinds allowed_;
  const Layout layout_;  // Only nodes and a network.
  const LinkType link_;
  const std::optional<ByteCount> memlock_;
  Findings& findings_;
  model::Chooser& chooser_;
  Descriptor board_memory_;
  Mapping board_mapping_;
  Descriptor doorbell_;
  model::Device device_;
  StoreBatch stores_;
  ProcessMemory memory_;
  Surroundings world_;
  model::fabric::Nics nics_;
  model::fabric::FaultPace call_pace_;
  const std::uint32_t fault_kinds_;  // How many the user has asked for.
  std::uint64_t failed_calls_ = 0;

  std::vector<Context> contexts_;
  std::map<std::uint32_t, Process> processes_;
  std::vector<Region> regions_;                           // By key.
  std::map<std::uint32_t, Key> window_keys_;              // Those of their latest binds.
  std::map<std::uint64_t, DeferredSend> deferred_sends_;  // By Post::serial.
  Table<Channel> channels_;
  Table<Cq> cqs_;
  Table<Srq> srqs_;
  Table<Qp> qps_;
  std::vector<SendQueue> send_queues_;  // By queue pair.

  // Of the turn or the call at hand.
  double turn_time_ = 0;
  Chain chain_;
  std::vector<std::byte> record_payload_;

  // Until the next flush.
  std::vector<Handle> unflushed_cqs_;
  std::vector<NodeId> unflushed_contexts_;

  std::function<void(cm::Id)> stream_watcher_;
  std::vector<Handle> filled_cqs_;
  std::vector<NodeId> victims_;
  std::deque<RequestStep> history_;
  std::uint64_t requests_ = 0;
  std::uint64_t devices_opened_ = 0;
  std::uint64_t notices_ = 0;
  std::uint64_t timers_ = 0;
  bool has_sanitized_processes_ = false;
};

template <class Id>
constexpr Id id_of(Handle handle) {
  return id_at<Id>(slot_of(handle));
}

constexpr bool reads_memory(model::EventKind kind) {
  using model::EventKind;
  return kind == EventKind::fetch || kind == EventKind::sample || kind == EventKind::atomic_read;
}

inline constexpr QpId no_qp{max_queues};

}  // namespace verbcheck::exec
