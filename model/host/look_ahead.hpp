#pragma once

#include <unordered_map>

#include "model/host/machine.hpp"
#include "transport/program.hpp"

namespace verbcheck::model {

// Runs one Arm thread on alone, to find what it may promise and which steps keep its promises.
//
// A promise is made only if the thread can get to it with values that are in memory already, and a step is
// allowed only if the thread then still can. Others cannot take those values away, since a load may be stale.
// So every promise is kept, and no execution is begun that cannot be completed.
class LookAhead {
 public:
  struct Offer {
    Promise promise;
    std::vector<CqId> empty_cqs;
  };

  LookAhead(const Program& program, const Machine& machine, ThreadId thread, const ThreadState& state)
      : program_(program), machine_(machine), thread_(thread), state_(state) {}

  // `operation` is the one at which the thread is poised. These are what can take effect before it does.
  std::vector<Offer> list_offers(const Operation& operation);
  // If it has no offer, and can have none for as long as it stays at `operation` and these bytes keep their
  // values.
  std::optional<Machine::Extents> consulted(const Operation& operation);
  bool keeps_promises(const ThreadStep& step, const Operation& operation);

 private:
  struct Place {
    ThreadState state;
    Cpu cpu;
  };
  // How much further a promise may lie: in operations, and in combinations of the values that they can load.
  struct Reach {
    int steps = 32;
    std::size_t ways = 1024;

    bool is_spent() const { return steps == 0 || ways == 0; }
    Reach after(std::size_t choices) const { return {steps - 1, ways / choices}; }
  };
  struct HashOfState {
    std::size_t operator()(const StateHash& hash) const { return hash.low; }
  };
  using Visits = std::unordered_map<StateHash, Reach, HashOfState>;

  bool is_worth_passing(const Operation& operation) const;
  void collect(const Place& place, Reach reach);
  void offer(const Place& place, const ThreadStep& step, const Operation& operation, bool only_loads,
             Reach reach);
  bool fulfils(const Place& place, Reach reach, Moment until, Visits& visits);

  bool is_new(const Place& place, Reach reach, Visits& visits);
  bool read_next(const Place& place, Operation& operation) const;
  // As far as it can, a load takes no value that was stored from `until` on.
  std::vector<ThreadStep> steps_at(const Place& place, const Operation& operation,
                                   Moment until = not_yet) const;
  Tracking tracking_at(const Place& place) const;
  // False where no promise lies beyond the step.
  bool advance(Place& place, const ThreadStep& step, const Operation& operation,
               bool is_passed = false) const;
  std::optional<Reply> pretend(Cpu& cpu, const ThreadStep& step, const Operation& operation,
                               Tracking& tracking) const;
  std::optional<Reply> pretend_update(Cpu& cpu, const ThreadStep& step, const op::CpuAtomic& atomic,
                                      Tracking& tracking) const;
  std::optional<Reply> pretend_post(Cpu& cpu, const ThreadStep& step, const Operation& post,
                                    Tracking& tracking) const;

  const Program& program_;
  const Machine& machine_;
  ThreadId thread_;
  const ThreadState& state_;
  Machine::Extents passed_;       // What the operation at which the thread is poised loads.
  Machine::Extents consulted_;    // What the steps behind it load.
  bool depends_on_more_ = false;  // On a CQ, or on the atomics of others.
  Visits collected_;
  std::vector<Offer> offers_;
  Fingerprint print_;
};

// How many of the latest stores the step may miss, plus one.
std::uint64_t count_values(const Machine& machine, const Cpu& cpu, const ThreadStep& step,
                           const Operation& operation, const OperandDependencies& operands);

}  // namespace verbcheck::model
