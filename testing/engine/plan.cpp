#include "testing/engine/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/spelling.hpp"
#include "harness/scenario.hpp"

namespace verbcheck::testing::engine {
namespace {

std::vector<ThreadId> parties_of(const Plan::Meeting& meeting, const std::vector<ThreadInfo>& threads) {
  for (const std::string& name : meeting.threads) {
    if (std::ranges::count(threads, name, &ThreadInfo::name) > 0) continue;
    refuse(meeting.where, files::unknown_name("thread", name, {threads, &ThreadInfo::name}));
  }
  std::vector<ThreadId> parties;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    if (meeting.threads.empty() || std::ranges::count(meeting.threads, threads[i].name) > 0) {
      parties.push_back(id_at<ThreadId>(i));
    }
  }
  return parties;
}

// Loads a scenario with only the same NICs, so that the scenario loader validates the network.
Network read_network(const Plan::NetworkText& network, const std::vector<NodeInfo>& nodes) {
  std::string text = "version: 1\nthreads: {idle: {node: n0, steps: [{compute: 1ns}]}}\nnodes:\n";
  for (std::size_t i = 0; i < nodes.size(); ++i)
    text += fmt::format("  n{}: {{nics: {}}}\n", i, nodes[i].hardware.nic_count);
  text += "network: " + network.description + "\n";
  try {
    return harness::load_scenario(std::vector<files::TextFile>{{"network", text}}).program->layout().network;
  } catch (const files::InputError& error) {
    refuse(network.where, "in the network, " + error.cause);
  }
}

template <class Look>
std::uint64_t blaming(Site site, Look look) {
  try {
    return look();
  } catch (Violation& violation) {
    violation.site = site;
    throw;
  }
}

}  // namespace

void refuse(Where where, const std::string& cause) {
  throw UsageError(fmt::format("{}:{}: {}", where.file_name(), where.line(), cause));
}

Plan Plan::completed() const {
  if (bodies.empty()) refuse(where, "the system has no thread");
  Plan plan = *this;
  std::stable_partition(plan.layout.setup.begin(), plan.layout.setup.end(), [](const SetupStep& step) {
    return !std::holds_alternative<op::Connect>(step.operation);
  });
  for (std::size_t i = 0; i < meetings.size(); ++i) {
    plan.layout.barriers[i].parties = parties_of(meetings[i], layout.threads);
  }
  const bool is_lossy =
      std::ranges::any_of(qp_specs, [](const QpSpec& spec) { return spec.service != Service::rc; });
  FaultPlan& all = plan.layout.faults = faults.value_or(default_faults(is_lossy));
  if (all.kinds.has(Fault::dead_peer) && all.mortal.empty()) {
    for (std::size_t i = 0; i < layout.nodes.size(); ++i) all.mortal.push_back(id_at<NodeId>(i));
  }
  if (network) plan.layout.network = read_network(*network, layout.nodes);
  return plan;
}

ThreadState Plan::ended_with(const Observations& observations) {
  ThreadState state{ThreadState::end_position};
  for (const auto& [observable, number] : observations) {
    state.values.push_back(static_cast<std::int64_t>(observable));
    state.values.push_back(number);
  }
  return state;
}

Outcome Plan::finish(std::span<const ThreadState> threads, FinalMemory& memory) const {
  for (const FinalCheck& check : final_checks) {
    const Condition& asked = check.condition;
    const std::uint64_t word = blaming(check.site, [&]() -> std::uint64_t {
      return asked.is_fill ? memory.filled(asked.at, asked.size, asked.byte)
                           : memory.load(asked.at, asked.size);
    });
    if (!asked.relation.holds_for(word)) {
      throw Violation(ViolationKind::assertion, sites->where(check.site).text, check.site);
    }
  }

  Outcome outcome(layout.observed.size());
  std::vector<bool> is_given(outcome.size());
  const auto give = [&](std::size_t index, std::int64_t number) {
    if (is_given[index])
      refuse(where, "'" + layout.observed[index] + "' is observed in two places; declare one for each");
    is_given[index] = true;
    outcome[index] = number;
  };
  for (const FinalWord& last : final_words) {
    const std::uint64_t word = blaming(last.site, [&] { return memory.load(last.word.at, last.word.size); });
    give(index_of(last.observable), static_cast<std::int64_t>(word));
  }
  for (const ThreadState& thread : threads) {
    for (std::size_t i = 0; thread.ended() && i < thread.values.size(); i += 2) {
      give(static_cast<std::size_t>(thread.values[i]), thread.values[i + 1]);
    }
  }
  return outcome;
}

void Plan::require_on(NodeId node, const ObjectInfo& object, Where at) const {
  if (object.node == node) return;
  refuse(at, fmt::format("{} is on node {}, and cannot be used from node {}", object.name,
                         layout.nodes[index_of(object.node)].name, layout.nodes[index_of(node)].name));
}

}  // namespace verbcheck::testing::engine
