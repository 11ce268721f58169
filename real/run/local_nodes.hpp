// This process's share of a program: which nodes and threads it runs, on which devices and CPUs.
#pragma once

#include <memory>

#include "real/run/path_test.hpp"

namespace verbcheck::real {

class LocalNodes {
 public:
  LocalNodes(const Layout& layout, const RunOptions& options);
  // The team's thread uses the other members.
  ~LocalNodes() { team_.leave({}); }

  const Layout& layout() const { return layout_; }
  const RunOptions& options() const { return options_; }
  Team& team() { return team_; }
  SideChannel& side() { return side_; }

  bool runs(NodeId node) const { return team_.size() == 1 || index_of(node) == team_.rank(); }
  Node& node(NodeId id) { return *nodes_[index_of(id)]; }
  const std::vector<NodeId>& own_nodes() const { return own_nodes_; }
  const std::vector<ThreadId>& own_threads() const { return own_threads_; }
  std::optional<std::uint32_t> cpu_of(ThreadId thread) const;
  bool crowded() const { return crowded_; }

  bool is_connecting() const;

  void meet_ranks();
  // Throws Unsupported for what they cannot do. The ranks must have met, since their devices can differ.
  void open_devices();
  // With all ranks, once. Throws EnvironmentError if a node cannot reach one of its peers.
  void test_paths();
  // With all ranks, makes memory and queues what the set-up says. Returns the set-up's violation, if any.
  std::optional<Finding> prepare(bool reuse);

 private:
  void place_threads();
  std::optional<std::uint32_t> cpu_of(NodeId node) const;
  std::optional<Finding> set_up();

  const Layout& layout_;
  const RunOptions& options_;
  Team team_;
  Directory directory_;
  PathTest path_test_;
  std::atomic<Directory*> current_directory_ = &path_test_.directory();
  SideChannel side_;
  std::vector<NodeId> own_nodes_;
  std::vector<ThreadId> own_threads_;
  std::map<ThreadId, std::uint32_t> cpus_;
  std::map<NodeId, std::uint32_t> first_cpus_;  // That of each node's first thread.
  bool crowded_ = false;
  NicsByNode nics_;
  Nodes nodes_;
};

}  // namespace verbcheck::real
