#include "model/fabric/simulated_transport.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "model/fabric/hosts.hpp"

namespace verbcheck::model {
namespace {

// A thread that only looks, again and again, is taken to wait, and pauses for ever longer between looks.
constexpr std::uint32_t looks_before_pausing = 16;
constexpr double pause_growth = 1.25;
constexpr Nanoseconds shortest_pause{1};
constexpr Nanoseconds longest_pause = std::chrono::milliseconds(1);

// Hands each operation of one driven thread to the engine, and its reply back.
class SimulatedTransport final : public Transport {
 public:
  // Returns once the thread is at its first operation.
  SimulatedTransport(const Program& program, ThreadId thread)
      : driver_([this, &program, thread] { drive(program, thread); }) {
    std::unique_lock lock(mutex_);
    turn_changed_.wait(lock, [this] { return !is_drivers_turn_; });
  }
  ~SimulatedTransport() override {
    is_abandoned_ = true;
    if (!has_ended_) answer({});
    driver_.join();
  }

  // ---- For the driven thread
  Reply perform(const Operation& operation, Site site) override {
    if (looks_ > looks_before_pausing) {
      pause_ = std::min(pause_ * pause_growth, longest_pause);
      ask(op::Compute{pause_}, site);
    }
    const Reply reply = ask(operation, site);
    looks_ = fabric::has_effect(operation, reply) ? 0 : looks_ + 1;
    if (looks_ == 0) pause_ = shortest_pause;
    return reply;
  }

  // ---- For the engine. `answer` returns once the thread is at its next operation.
  void answer(const Reply& reply) {
    reply_ = reply;
    ++answers_;
    hand_over(true);
  }
  ThreadState state() const {
    return has_ended_ && !failure_ ? end_state_ : ThreadState{0, {static_cast<std::int64_t>(answers_)}};
  }
  const Operation& operation() const {
    if (failure_) std::rethrow_exception(failure_);
    return operation_;
  }
  Site site() const { return site_; }

 private:
  struct Abandoned {};

  void drive(const Program& program, ThreadId thread) {
    try {
      end_state_ = program.drive(thread, *this);
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    is_drivers_turn_ = false;
    turn_changed_.notify_one();
  }

  Reply ask(const Operation& operation, Site site) {
    operation_ = operation;
    site_ = site;
    hand_over(false);
    if (is_abandoned_) throw Abandoned{};
    return reply_;
  }

  void hand_over(bool to_driver) {
    std::unique_lock lock(mutex_);
    is_drivers_turn_ = to_driver;
    turn_changed_.notify_one();
    turn_changed_.wait(lock, [&] { return is_drivers_turn_ != to_driver; });
  }

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  bool is_drivers_turn_ = true;
  // The rest belongs to whoever has the turn.
  Operation operation_;
  Site site_ = Site::none;
  Reply reply_;
  std::uint64_t answers_ = 0;
  std::uint32_t looks_ = 0;
  Nanoseconds pause_ = shortest_pause;
  bool has_ended_ = false;
  bool is_abandoned_ = false;
  ThreadState end_state_;
  std::exception_ptr failure_;
  std::thread driver_;
};

// Shows the engine the driven threads as a program. It serves one execution at a time, without going back.
class DrivenProgram final : public Program {
 public:
  explicit DrivenProgram(const Program& program)
      : program_(program), transports_(program.layout().threads.size()) {}

  const Layout& layout() const override { return program_.layout(); }
  ThreadState start(ThreadId thread, Coverage*) const override {
    std::unique_ptr<SimulatedTransport>& transport = transports_[index_of(thread)];
    transport.reset();
    transport = std::make_unique<SimulatedTransport>(program_, thread);
    return transport->state();
  }
  void resume(ThreadId thread, ThreadState& state, const Reply& reply, Coverage*) const override {
    transport_of(thread).answer(reply);
    state = transport_of(thread).state();
  }
  void resume_tracking(ThreadId thread, ThreadState& state, const Reply& reply, Dependency, Dependencies&,
                       Coverage* coverage) const override {
    resume(thread, state, reply, coverage);
  }
  OperandDependencies operand_dependencies(ThreadId, const ThreadState&, const Dependencies&) const override {
    return {};
  }
  void next(ThreadId thread, const ThreadState&, Operation& operation) const override {
    operation = transport_of(thread).operation();
  }
  Site site(ThreadId thread, const ThreadState&) const override { return transport_of(thread).site(); }

  bool reads_completion(ThreadId, const ThreadState&) const override { return true; }
  const MayAccess& may_access(ThreadId, const ThreadState&) const override {
    throw std::logic_error("driven threads cannot be searched");
  }
  Outcome finish(std::span<const ThreadState> threads, FinalMemory& memory) const override {
    return program_.finish(threads, memory);
  }
  std::size_t site_count() const override { return program_.site_count(); }
  SourceLocation where(Site site) const override { return program_.where(site); }
  std::vector<Site> unreached(const Coverage& coverage) const override {
    return program_.unreached(coverage);
  }

 private:
  SimulatedTransport& transport_of(ThreadId thread) const { return *transports_[index_of(thread)]; }

  const Program& program_;
  mutable std::vector<std::unique_ptr<SimulatedTransport>> transports_;
};

}  // namespace

Simulation simulate_through_transport(const Program& program, const DeviceTraits& device, const Costs& costs,
                                      const SimulationOptions& options) {
  // The variables of a thread that a fault kills would be lost with its stack.
  if (!program.layout().faults.is_default && program.layout().faults.kinds.has(Fault::dead_peer))
    throw std::invalid_argument("driven threads cannot have the fault dead-peer");
  return simulate(DrivenProgram(program), device, costs, options);
}

}  // namespace verbcheck::model
