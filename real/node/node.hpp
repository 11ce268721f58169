// One node on real devices: its memory, regions and queues.
#pragma once

#include <mutex>
#include <span>
#include <unordered_map>

#include "real/node/memory.hpp"
#include "real/node/queues.hpp"
#include "real/ranks/directory.hpp"
#include "real/ranks/side_channel.hpp"

namespace verbcheck::real {

// Misuse throws a Violation, and what only this device refuses throws Unsupported. While threads run, callers
// hold `guard()`, except for `memory()`.
class Node {
 public:
  Node(const Layout& layout, NodeId id, const DeviceTraits& profile, std::span<Nic> nics,
       Directory& directory);

  // ---- node.cpp
  // Locks only if the node has several threads.
  std::unique_lock<std::mutex> guard() {
    return shared_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }
  const Memory& memory() const { return memory_; }
  // Any operation that creates, changes or takes away a buffer, a region or a queue.
  Reply manage(const Operation& operation, Site site);
  void end_setup() { as_set_up_ = true; }
  // Whether `rewind` would bring it back to the end of the set-up.
  bool reusable() const;
  void rewind();

  // ---- connecting.cpp. Through librdmacm, a connection is made after its Connect operation has returned.
  // Whether a handshake is unfinished. It needs no guard.
  bool is_connecting() const { return is_connecting_.load(std::memory_order_relaxed); }
  // Returns whether a handshake is under way, as opposed to waiting for its peer's Connect. `patrol` calls
  // it.
  bool advance_handshakes();
  // Whether a post must wait. Throws Unsupported if the peer does not connect soon.
  bool awaits_handshake(QpId id, Site site);

  // ---- posting.cpp. They return how many were accepted.
  std::size_t post(const op::PostSend& send, Site site);
  // For an object that has been posted before and has not changed since.
  std::size_t post_again(const op::PostSend& send, Site site);
  std::size_t post(const op::PostChain& chain, Site site);
  std::size_t post(const op::PostReceive& receive, Site site);

  // ---- completions.cpp
  bool poll(CqId id, Completion& completion);
  // Takes what the devices have for any queue, to notice failures that nobody polls for.
  void patrol();
  // The violation that the devices have shown, if any. `poll` throws it.
  const std::optional<Finding>& finding() const { return finding_; }
  void throw_finding() const;

  // ---- events.cpp
  void arm(CqId id, bool solicited_only);
  std::optional<CqId> take_cq_event(CqId id);
  std::optional<AsyncEvent> take_async_event();
  // What to sleep on until there may be one.
  InlineList<pollfd, 2> cq_event_sources(CqId id);
  InlineList<pollfd, 2> async_event_sources() const;

  // ---- settling.cpp. Once all threads of all nodes have ended.
  // To be called until it returns true: all that this node has posted has then landed, or never will.
  bool settle(SideChannel& side, std::vector<Remark>& warnings);
  std::vector<Remark> in_flight() const;

 private:
  struct Region {
    RegionSpec spec;
    std::vector<MrHandle> handles;
  };

  // node.cpp. The lookups throw invalid-request for what does not exist here.
  QueuePair& qp(QpId id);
  CompletionQueue& cq(CqId id);
  SharedQueue& srq(SrqId id);
  Nic& nic_of(const QueuePair& pair) const { return nics_[pair.spec.nic]; }
  const std::string& name_of_qp(const QueuePair& pair) const {
    return layout_.qps[index_of(pair.endpoint.qp)].name;
  }
  static void require_valid(bool condition, const char* otherwise);

  // regions.cpp
  Key register_region(const op::Register& request);
  void deregister(const op::Deregister& request);

  // life_cycle.cpp
  void create_cq(CqId id, const CqSpec& spec, Site site);
  void destroy_cq(CqId id);
  void create_srq(SrqId id, const SrqSpec& spec, Site site);
  void create_qp(QpId id, const QpSpec& spec, Site site);
  void start_anew(QueuePair& pair);
  void require_reusable(const QueuePair& pair, Site site) const;
  void change_qp(QpId id, op::QpChange change);
  void forget_entries(QueuePair& pair);
  void enter(QueuePair& pair, QpState state);

  // connecting.cpp
  void connect(QpId id, QpId peer, Site site);
  void introduce_peers(QueuePair& pair);
  bool advance_handshake(QueuePair& pair, bool may_call);
  void end_handshake(QueuePair& pair);
  const msg::Endpoint* connecting_peer(const QueuePair& pair) const;

  // posting.cpp
  std::size_t post(QpId id, std::span<const SendRequest> requests, bool may_fail, Site site);
  std::size_t post_prepared(QueuePair& pair, const op::PostSend& send, Site site);
  bool prepare(QueuePair& pair, const SendRequest& request, Site site);
  void make_room(std::size_t request_count, std::size_t piece_count);
  void check(const QueuePair& pair, const SendRequest& request, Site site) const;
  void check_size(const QueuePair& pair, ByteCount size, Site site) const;
  void translate(QueuePair& pair, const SendRequest& request, ibv_send_wr& work, ibv_sge* pieces);
  ibv_sge piece_of(const Segment& segment, std::uint32_t nic) const;
  ibv_ah* address_handle(QueuePair& pair, const msg::Endpoint& to);
  void address_datagram(QueuePair& pair, const msg::Endpoint* destination, ibv_send_wr& work);
  void check_refusal(int error, const Nic& nic, Site site) const;
  void check_refusal(int error, const QueuePair& pair, const SendRequest& request, Site site) const;
  std::size_t hand_over(QueuePair& pair, std::span<const SendRequest> requests, ibv_send_wr* chain,
                        Site site);
  bool may_have_room(const WorkQueue& queue, std::size_t drafts) const;

  // completions.cpp
  int fetch(CompletionQueue& queue);
  void fetch_all(CompletionQueue& queue);
  void file(CompletionQueue& queue, const ibv_wc& entry, std::size_t nic);
  QpId source_of(const ibv_wc& entry, const Posted& posted, const QueuePair& pair) const;
  void notice_failure(QueuePair& pair, const Posted& posted, Status status);
  bool peer_has_left(const QueuePair& pair) const;
  void notice_overrun(const CompletionQueue& queue);
  void notice(Finding finding);

  // events.cpp
  void fetch_async_events();
  void file(const ibv_async_event& event, const Nic& nic);

  // settling.cpp
  bool settle(QueuePair& pair, SideChannel& side, std::vector<Remark>& warnings);
  bool is_heard(const QueuePair& pair) const;
  void post_tail(QueuePair& pair);

  const Layout& layout_;
  const NodeId id_;
  const DeviceTraits& profile_;
  const std::span<Nic> nics_;
  Directory& directory_;
  const bool shared_;
  const std::uint32_t qp_count_;
  std::mutex mutex_;
  bool as_set_up_ = false;
  std::optional<Finding> finding_;

  // Declared so that each is destroyed before what it uses. The lists are by id, with null for other nodes'.
  Memory memory_;
  std::map<Key, Region> regions_;
  std::vector<std::unique_ptr<CompletionQueue>> cqs_;
  std::vector<std::unique_ptr<SharedQueue>> srqs_;
  std::vector<std::unique_ptr<QueuePair>> qps_;

  std::uint64_t keys_given_ = 0;
  ByteCount pinned_ = 0;
  std::vector<std::unordered_map<std::uint32_t, QueuePair*>> qps_by_number_;  // For each NIC.
  std::map<QpId, std::optional<Instant>> handshakes_;  // Unfinished, with the time at which a post gives up.
  std::atomic<bool> is_connecting_ = false;
  std::deque<AsyncEvent> async_events_;
  std::vector<ibv_send_wr> chain_;  // Both are kept, so that posting does not allocate.
  std::vector<ibv_sge> pieces_;
};

}  // namespace verbcheck::real
