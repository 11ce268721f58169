// The world of a Program: its threads and memory are simulated too.
#pragma once

#include "model/fabric/world.hpp"
#include "model/host/execution.hpp"

namespace verbcheck::model::fabric {

// Where to keep what a run does, if anywhere.
struct Records {
  Schedule* schedule = nullptr;
  Timeline* timeline = nullptr;
};

class ProgramWorld final : public World {
 public:
  ProgramWorld(const Program& program, const DeviceTraits& traits, const Costs& run_costs,
               Chooser& run_chooser, std::uint64_t seed, Records records);

  const Execution& execution() const { return execution_; }
  const Machine& machine() const { return execution_.machine(); }
  // Whether the run depends on the seed, through `choose`, jitter or routing.
  bool has_drawn() const {
    return has_chosen_ || costs.jitter != 0 || layout.network.routing != Routing::fixed;
  }

  // The step must be enabled. Throws Violation. A move is recorded before it is made, since the one that
  // throws belongs to the schedule too.
  Reply step(const ThreadStep& step, const Operation& operation) {
    if (schedule_ != nullptr) record(step);
    note_move();
    return execution_.step(step, operation);
  }
  // The same for a post or a poll, of which a long run mostly consists.
  template <class PostOrPoll>
  Reply step_plainly(ThreadId thread, const PostOrPoll& operation) {
    if (schedule_ != nullptr) record(ThreadStep{thread, true});
    note_move();
    return execution_.step_plainly(thread, operation);
  }
  std::uint64_t choose(std::uint64_t count) {
    has_chosen_ = true;
    return draw() % count;
  }

  BufferId buffer_of(PagesId pages) const override { return machine().memory().buffer_of(pages); }
  std::vector<NodeId> mortal_nodes(NodeId requester, NodeId responder) const override;
  bool may_flap(const QueuePair& end) const override;
  void set_port(NodeId host, std::uint32_t nic, bool is_up) override;
  std::string qp_name(QpId qp) const override;
  std::string node_name(NodeId node) const override { return layout.nodes[index_of(node)].name; }

 private:
  void perform(const Event& event) override;
  void record(const Move& move);

  Execution execution_;
  Schedule* schedule_;
  bool has_chosen_ = false;
};

}  // namespace verbcheck::model::fabric
