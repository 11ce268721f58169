// What all parts of one timed run have in common. Every event of the device goes through here. A subclass
// owns the device and its memory: a Program's, or that of real processes.
#pragma once

#include <array>

#include "model/fabric/chooser.hpp"
#include "model/fabric/timeline.hpp"
#include "model/fabric/watches.hpp"
#include "model/fabric/wiring.hpp"
#include "model/host/execution.hpp"

namespace verbcheck::model::fabric {

class World {
 public:
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  const Layout& layout;  // Its nodes and its network must be there. Other objects need not be listed.
  const Costs& costs;
  Chooser& chooser;
  EventQueue event_queue;
  BusyTimes busy_times;
  Wiring wiring;
  Watches watches;

  double now() const { return event_queue.now(); }
  const Device& device() const { return *device_; }
  // The node of the layout that has this node of the device.
  NodeId host_of(NodeId node) const { return hosts_.empty() ? node : hosts_[index_of(node)]; }
  std::size_t port_of(const QueuePair& pair) const {
    return wiring.port_of(host_of(pair.node), pair.spec.nic);
  }

  // The event must be allowed. Throws what the subclass does for a violation.
  void happen(const Event& event) {
    note_move();
    perform(event);
  }
  // The same, for a request that the caller has at hand.
  [[gnu::always_inline]] void happen(const QueuePair& pair, const Request& request, const Event& event) {
    note_move();
    direct_ != nullptr ? direct_->happen_plainly(pair, request, event)
                       : perform_aside(event.kind, event.owner, event.item, event.bytes);
  }
  std::uint64_t moves() const { return moves_; }
  // A run ends at its last activity, since outdated alarms can be due long after that.
  void note_activity() { last_activity_ = now(); }
  double last_activity() const { return last_activity_; }

  // ---- Randomness of the program or the profile. It is not a choice that shrinking could remove.
  std::uint64_t draw() { return random_.bits(); }
  double jittered(double time) { return has_jitter_ ? time * jitter_factor() : time; }

  // ---- Buffers. An id that names none is treated as warm host memory, and the device refuses it later.
  void note_buffer(const op::CreateBuffer& creation);
  MemoryId memory_of(BufferId id) const { return buffer(id).memory; }
  ByteCount page_of(BufferId id) const { return buffer(id).page; }
  bool has_cold_buffers() const { return has_cold_buffers_; }
  // The time that this use of the buffer loses to cold caches. The next use loses less.
  double cold_miss_time(BufferId id) { return buffer(id).cold_miss == 0 ? 0 : take_cold_miss(id); }
  virtual BufferId buffer_of(PagesId pages) const = 0;
  void wake(const Extent& extent) { watches.wake(topic(buffer_of(extent.pages))); }

  // ---- Faults
  // The device's nodes that a dead-peer fault may take while a request is between these two.
  virtual std::vector<NodeId> mortal_nodes(NodeId requester, NodeId responder) const = 0;
  virtual bool may_flap(const QueuePair& end) const = 0;
  // Tells the device and the programs that the port of a NIC of the layout has gone down or come back.
  virtual void set_port(NodeId host, std::uint32_t nic, bool is_up) = 0;

  // ---- Records
  void restart_usage();  // Forgets how busy all resources have been.
  void mark_queue(QueueKind kind, std::size_t index, std::size_t used, std::uint32_t depth) {
    const std::vector<Level>& levels = levels_[index_of(kind)];
    if (index >= levels.size() || used > levels[index].high_water)
      raise_mark(kind, index, {static_cast<std::uint32_t>(used), depth});
  }
  std::vector<QueueMark> queue_marks() const;
  std::string name_of(const ObjectInfo& object) const;
  virtual std::string qp_name(QpId qp) const = 0;  // To follow the words "queue pair".
  virtual std::string node_name(NodeId node) const = 0;
  // Null unless one is kept and has room.
  Timeline* timeline() const { return timeline_ != nullptr && !timeline_->is_full() ? timeline_ : nullptr; }

 protected:
  // All references must outlive the world.
  World(const Layout& cluster, const Costs& run_costs, Chooser& run_chooser, std::uint64_t seed,
        Timeline* timeline);
  ~World() = default;

  void attach(const Device& device) { device_ = &device; }
  // Events of requests then go straight to the execution, and not through `perform`.
  void connect_directly(Execution& execution) { direct_ = &execution; }
  // For each node of the device in turn, unless those are the layout's own.
  void add_host(NodeId host) { hosts_.push_back(host); }
  void note_move() {
    ++moves_;
    note_activity();
  }
  virtual void perform(const Event& event) = 0;

 private:
  struct Buffer {
    MemoryId memory;
    ByteCount page = page_size;
    double cold_miss = 0;
    ResourceId misses{};
  };
  struct Level {
    std::uint32_t high_water = 0;
    std::uint32_t depth = 0;
  };

  const Buffer& buffer(BufferId id) const { return buffers_[std::min(index_of(id), buffers_.size() - 1)]; }
  // The event comes in registers, so that the direct path need not store it.
  void perform_aside(EventKind kind, std::uint32_t owner, std::uint64_t item, Span bytes);
  void raise_mark(QueueKind kind, std::size_t index, Level level);
  double take_cold_miss(BufferId id);
  double jitter_factor();

  const Device* device_ = nullptr;
  Execution* direct_ = nullptr;
  Timeline* timeline_;
  std::vector<NodeId> hosts_;
  bool has_jitter_ = costs.jitter != 0;
  bool has_cold_buffers_ = false;
  std::uint64_t moves_ = 0;
  double last_activity_ = 0;
  Random random_;
  std::vector<Buffer> buffers_;  // The extra last one stands for invalid ids.
  std::array<std::vector<Level>, 4> levels_;
};

}  // namespace verbcheck::model::fabric
