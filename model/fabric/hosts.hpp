// When each thread takes its next step. A step has its effect at once, and then takes its time; only its
// doorbell and its stores come at its end.
#pragma once

#include "model/fabric/cores.hpp"
#include "model/fabric/cpu_costs.hpp"
#include "model/fabric/nics.hpp"
#include "model/fabric/spin.hpp"

namespace verbcheck::model::fabric {

// False for an operation that has only read something, or let time pass.
bool has_effect(const Operation& operation, const Reply& reply);

class Hosts final : public AlarmHandler {
 public:
  Hosts(ProgramWorld& world, Nics& nics);

  const MeasureRecorder& recorder(ThreadId thread) const { return threads_[index_of(thread)].recorder; }
  std::uint64_t requests() const { return requests_; }
  void on_alarm(std::uint32_t step, std::uint32_t owner, std::uint64_t item) override;

 private:
  enum Step : std::uint32_t { turn, woken, drain, bulk };
  enum class Wait : std::uint8_t { none, blocked, spinning };

  struct Doorbell {
    std::uint64_t end = 0;  // 0 if there is none.
    QpId qp{};
    bool chained = false;
  };

  // What every post and poll uses.
  struct alignas(line_size) Thread {
    ThreadId id{};
    NodeId node{};
    const ThreadState* state = nullptr;
    std::uint64_t generation = 0;     // Alarms that carry an older one are ignored.
    std::uint32_t instant_steps = 0;  // Since one last took time.
    Wait wait = Wait::none;
    bool is_decoded = false;  // `operation` is the next one, and not the one just performed.
    bool shares_core = false;
    bool is_idling = false;  // Its last step had no effect.
    // Of the last step.
    bool may_have_stored = false;
    bool has_slice = false;
    Doorbell doorbell;

    Operation operation;
    Ring<double> stores_due;  // One for each store in the thread's queue.
    MeasureRecorder recorder;
  };

  // The rest of a thread, kept apart so that more threads fit in the CPU's caches.
  struct Details {
    SpinFinder spin;
    std::optional<double> clock_wait_since;
    std::vector<std::uint64_t> warm_up_passes;
    // Of the last step.
    StepCost step_cost;
    ThreadSlice slice;
  };

  Details& details_of(const Thread& thread) { return details_[index_of(thread.id)]; }
  Alarm alarm_for(Step step, const Thread& thread) {
    return {this, step, static_cast<std::uint32_t>(thread.id), thread.generation};
  }

  // ---- hosts.cpp
  void run(Thread& thread);
  void resume_at(Thread& thread, double time);
  void start_bulk(const Thread& thread);
  void end_step(Thread& thread);
  void begin_slice(Thread& thread);
  void end_slice(Thread& thread);
  void time_stores(Thread& thread);
  void drain_stores(Thread& thread);
  // Each returns the time until the thread's next step, or `never` if an alarm or a watch will resume it.
  double take_step(Thread& thread);
  double take_post(Thread& thread, const op::PostSend& post);
  double take_poll(Thread& thread, const op::Poll& poll);
  double take_other_step(Thread& thread);
  double block(Thread& thread);
  double idle_step(Thread& thread, const Reply& reply, const StepCost& cost);
  double busy_step(Thread& thread, const StepCost& cost);
  void park(Thread& thread);
  void recheck(Thread& thread);
  void await_change(Thread& thread);

  // ---- effects.cpp
  std::optional<Topic> topic_read(const Thread& thread) const;
  bool rearms(const Operation& operation) const;
  void apply_effects(Thread& thread, const Reply& reply);
  void polled(const Thread& thread, CqId cq);
  void posted(Thread& thread, QpId qp, std::span<const SendRequest> requests);
  void posted_receive(const op::PostReceive& post);
  void measured(Thread& thread, const op::EndMeasure& end);
  void recheck_all();

  ProgramWorld& world_;
  Nics& nics_;
  CpuCosts cpu_costs_;
  Cores cores_;
  std::vector<Thread> threads_;
  std::vector<Details> details_;
  std::uint64_t requests_ = 0;
  bool has_measure_begun_ = false;
  bool has_pass_counted_ = false;
};

}  // namespace verbcheck::model::fabric
