// Tests C++ code against the orders that an RDMA device allows. This is the one header to include.
#pragma once

#include <memory>

#include "../transport/layout.hpp"
#include "modes.hpp"
#include "result.hpp"
#include "thread.hpp"

namespace verbcheck::testing {

struct NodeOptions {
  CpuModel cpu = CpuModel::x86;
  std::uint32_t nics = 1;
  std::uint32_t gpus = 1;
  std::optional<ByteCount> pinned_limit;  // Bytes that may be registered at once.
};

struct BufferOptions {
  std::uint8_t fill = 0;
  std::optional<std::uint64_t> value;  // Over the fill, at the start.
  Rights rights = every_right;
  bool relaxed = false;  // IBV_ACCESS_RELAXED_ORDERING
  bool registered = true;
  MemoryKind memory = MemoryKind::host;
  std::uint32_t gpu = 0;  // Which of the node's GPUs holds it.
};

// How a queue pair starts. Thread::create and Thread::connect take it further.
enum class EndState : std::uint8_t { connected, created, absent };

// For one end of a connection, or both. By default an end has CQs of its own, as deep as its queues.
struct EndOptions {
  Service service = Service::rc;
  std::uint32_t send_depth = QpSpec{}.send_depth;
  std::uint32_t recv_depth = QpSpec{}.recv_depth;
  std::uint32_t max_inline = QpSpec{}.max_inline;
  std::uint32_t max_reads = 0;  // Outstanding READs and atomics, in each direction. 0 is the device's limit.
  std::uint8_t rnr_retry = retry_for_ever;
  std::optional<Cq> send_cq;
  std::optional<Cq> recv_cq;
  std::optional<SrqId> srq;
  std::uint32_t nic = 0;  // Which of the node's NICs.
  EndState state = EndState::connected;
};

// Nodes, what they hold, and their threads. Every run starts afresh from these declarations. All functions
// throw UsageError for what makes no sense.
class System {
 public:
  explicit System(std::string name, Where where = Where::current());
  System(System&&) noexcept;
  System& operator=(System&&) noexcept;
  ~System();

  NodeId node(std::string name, CpuModel cpu = CpuModel::x86, Where where = Where::current());
  NodeId node(std::string name, const NodeOptions& options, Where where = Where::current());
  Buffer buffer(NodeId node, std::string name, ByteCount size, const BufferOptions& options = {},
                Where where = Where::current());
  Cq cq(NodeId node, std::string name, std::uint32_t depth, Where where = Where::current());
  SrqId srq(NodeId node, std::string name, std::uint32_t depth, Where where = Where::current());
  Connection connect(const std::string& name, NodeId a, NodeId b, const EndOptions& both = {},
                     Where where = Where::current());
  Connection connect(const std::string& name, NodeId a, const EndOptions& at_a, NodeId b,
                     const EndOptions& at_b, Where where = Where::current());
  void thread(NodeId node, std::string name, std::function<void(Thread&)> function,
              Where where = Where::current());

  SignalId signal(std::string name, Where where = Where::current());
  // For the threads of these names, or with none for all threads.
  BarrierId barrier(std::string name, std::vector<std::string> threads = {}, Where where = Where::current());
  MeasureId measure(std::string name, Where where = Where::current());

  // Parts of an execution's outcome: what a thread gives to Thread::observe (otherwise 0), and a word as it
  // is at the end.
  ObservableId observable(std::string name, Where where = Where::current());
  void observe_at_end(std::string name, Word word, Where where = Where::current());
  void check_at_end(const Condition& condition, Where where = Where::current());

  // For buffer-in-use and completion-error, where they are meant.
  void allow(ViolationKind kind, Where where = Where::current());
  // Without this, a search may lose one message if there is a UC or UD connection, and has no other fault.
  void faults(FaultPlan plan, Where where = Where::current());
  // The topology that a timed run uses, in the words of a scenario's `network`, such as
  // "{topology: torus, dimensions: [4, 4]}". It is checked against the nodes when a run starts.
  void network(std::string description, Where where = Where::current());

  Result run(const Exhaustive& mode = {}) const;
  Result run(const Seeded& mode) const;
  Result run(const Timed& mode) const;
  // Throws EnvironmentError where there is no device, or it cannot run this system.
  Result run(const Verbs& mode) const;

 private:
  std::unique_ptr<engine::Plan> plan_;
};

}  // namespace verbcheck::testing
