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
//
// There is one exception. A release compare-and-swap holds back a later acquire atomic only if it succeeds,
// and the value on which it fails may be stored only because the atomic went first. Such a promise is
// speculative. The thread then waits until its compare-and-swap can fail, which may be never; see
// Execution::is_speculative.
class LookAhead {
 public:
  struct Offer {
    Promise promise;
    std::vector<CqId> empty_cqs;

    Manner manner() const { return promise.is_speculative ? Manner::speculate : Manner::promise; }
  };

  LookAhead(const Program& program, const Machine& machine, ThreadId thread, const ThreadState& state)
      : program_(program),
        machine_(machine),
        thread_(thread),
        state_(state),
        assumes_failures_(machine.cpu(thread).weak()->is_speculating()) {}

  // `operation` is the one at which the thread is poised. These are what can take effect before it does.
  std::vector<Offer> list_offers(const Operation& operation);
  // Returns bytes such that the thread has no offer while it stays at `operation` and they keep their values.
  // Returns nothing if it has an offer, or if more than memory could give it one.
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
  void collect_behind(const Operation& operation);
  void collect(const Place& place, Reach reach);
  void offer(const Place& place, const ThreadStep& step, const Operation& operation, bool only_loads,
             Reach reach);
  bool fulfils(const Place& place, Reach reach, Moment until, Visits& visits);

  bool is_new(const Place& place, Reach reach, Visits& visits);
  bool read_next(const Place& place, Operation& operation) const;
  // Where a load has a choice, it takes only values that were stored before `until`.
  std::vector<ThreadStep> steps_at(const Place& place, const Operation& operation,
                                   Moment until = not_yet) const;
  Tracking tracking_at(const Place& place) const;
  // Takes the step on the copy in `place`. False if no later store could pass it.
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
  bool assumes_failures_;  // Any release compare-and-swap may fail, whatever its word holds now.
  bool has_met_release_swap_ = false;
  Machine::Extents passed_;       // What the operation at which the thread is poised loads.
  Machine::Extents consulted_;    // What the steps behind it load.
  bool depends_on_more_ = false;  // On a CQ, or on the atomics of others.
  Visits collected_;
  std::vector<Offer> offers_;
  Fingerprint print_;
};

// How many values the step can load: the latest, and one for each store that it may miss.
std::uint64_t count_values(const Machine& machine, const Cpu& cpu, const ThreadStep& step,
                           const Operation& operation, const OperandDependencies& operands);

}  // namespace verbcheck::model
