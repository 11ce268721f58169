// What a thread pays for each operation.
#pragma once

#include <map>

#include "model/fabric/program_world.hpp"

namespace verbcheck::model::fabric {

struct StepCost {
  double work = 0;
  double idling = 0;       // Spent in vain, or on set-up, which is counted as a resource of its own.
  double store_delay = 0;  // From the end of the step until its stores are visible.
  // A bulk access goes on as a flow, after the rest.
  std::optional<PathId> path;
  ByteCount bulk = 0;

  double time() const { return work + idling; }
};

class CpuCosts {
 public:
  explicit CpuCosts(ProgramWorld& world);

  // For an operation that has just been performed: an Operation, an op::PostSend or an op::Poll.
  template <class Performed>
  StepCost step_cost(ThreadId thread, const Performed& operation, const Reply& reply);
  // From when a blocked operation can be done until its thread runs.
  double waking_time(const Operation& operation) const;
  // After the connections that its node makes at the start.
  double start_time(ThreadId thread);
  ResourceId resource_of(ThreadId thread) const { return threads_[index_of(thread)].resource; }

 private:
  class Visitor;

  struct Thread {
    NodeId node{};
    ResourceId resource{};
    double slowdown = 1;
    bool may_be_far = false;  // From some socket of its node.
  };

  double far_from(ThreadId thread, std::uint32_t socket) const;
  double far_from(ThreadId thread, QpId qp) const {
    return threads_[index_of(thread)].may_be_far ? far_from(thread, socket_of(qp)) : 0;
  }
  std::uint32_t socket_of(QpId qp) const;
  double set_up(ThreadId thread, std::string_view activity, double time);
  double connect_on_first_use(ThreadId thread, QpId qp);

  ProgramWorld& world_;
  std::vector<Thread> threads_;
  std::vector<double> start_times_;  // By node.
  std::map<std::pair<ThreadId, std::string_view>, ResourceId> set_up_resources_;
  std::map<QpId, double> connected_at_;
};

}  // namespace verbcheck::model::fabric
