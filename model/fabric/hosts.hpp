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
  void on_alarm(const Alarm& alarm) override;

 private:
  enum Step : std::uint32_t { turn, woken, drain, bulk };
  enum class Wait : std::uint8_t { none, blocked, spinning };

  struct Doorbell {
    QpId qp;
    std::uint64_t end;
    bool chained;
  };

  struct Thread {
    ThreadId id{};
    MeasureRecorder recorder;
    Operation operation;
    bool is_decoded = false;       // `operation` is the next one, and not the one just performed.
    std::uint64_t generation = 0;  // Alarms that carry an older one are ignored.
    Wait wait = Wait::none;
    SpinFinder spin;
    std::optional<double> clock_wait_since;
    std::uint32_t instant_steps = 0;  // Since one last took time.
    std::vector<std::uint64_t> warm_up_passes;

    // Of the last step.
    StepCost step_cost;
    std::optional<Doorbell> doorbell;
    Ring<double> stores_due;  // One for each store in the thread's queue.
    std::optional<ThreadSlice> slice;
  };

  Alarm alarm_for(Step step, const Thread& thread) {
    return {this, step, static_cast<std::uint32_t>(thread.id), thread.generation};
  }

  // ---- hosts.cpp
  void run(Thread& thread);
  void resume_at(Thread& thread, double time);
  void end_step(Thread& thread);
  void end_slice(Thread& thread);
  void time_stores(Thread& thread);
  void drain_stores(Thread& thread);
  // Each returns the time until the thread's next step, or `never` if an alarm or a watch will resume it.
  double take_step(Thread& thread);
  double block(Thread& thread);
  double idle_step(Thread& thread, const IdleStep& seen);
  void park(Thread& thread);
  void recheck(Thread& thread);
  void await_change(Thread& thread);

  // ---- effects.cpp
  std::optional<Topic> topic_read(const Thread& thread) const;
  bool rearms(const Operation& operation) const;
  void apply_effects(Thread& thread, const Reply& reply);
  void apply_other_effects(Thread& thread, const Reply& reply);
  void posted(Thread& thread, QpId qp, std::span<const SendRequest> requests);
  void posted_receive(const op::PostReceive& post);
  void measured(Thread& thread, const op::EndMeasure& end);
  void recheck_all();

  ProgramWorld& world_;
  Nics& nics_;
  CpuCosts cpu_costs_;
  Cores cores_;
  std::vector<Thread> threads_;
  std::uint64_t requests_ = 0;
  bool has_measure_begun_ = false;
  bool has_pass_counted_ = false;
};

}  // namespace verbcheck::model::fabric
