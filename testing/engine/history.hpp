// What one thread's function does after each sequence of replies, as far as that is known. A fiber cannot be
// copied, but a node of this tree can stand for it: to learn a new edge, the function is run again, alone,
// and fed the replies that lead there. The failed pass of a loop is an edge back to where the pass began.
#pragma once

#include <deque>
#include <unordered_map>

#include "testing/engine/coroutine.hpp"

namespace verbcheck::testing::engine {

// All functions that run the thread throw UsageError if it is not deterministic, spins unannounced or does
// not end.
class History {
 public:
  using Index = std::uint32_t;
  static constexpr Index root = 0;

  // `on_new_step` is told of every step that is added.
  History(const Plan& plan, ThreadId id, std::function<void(const Step&)> on_new_step);

  Index follow(Index from, const Reply& reply);
  const Step& step(Index index) const { return nodes_[index].step; }
  const ThreadState& end_state(Index index) const { return end_states_.at(index); }
  std::size_t size() const { return nodes_.size(); }

  // The last reading of the clock on the way there, if there is one.
  std::optional<std::int64_t> reading_held(Index index) const { return nodes_[index].reading_held; }
  // Where the function goes on that reply. Nothing is recorded.
  struct Destination {
    Site site{};
    std::uint64_t depth = 0;
    bool ends = false;

    bool operator==(const Destination&) const = default;
  };
  Destination try_out(Index from, const Reply& reply);

  // Runs the function to every leaf once more, and again with failed passes put in.
  void audit();

 private:
  struct Edge {
    Index from = root;
    Reply reply;

    bool operator==(const Edge&) const = default;
  };
  struct HashOfEdge {
    std::size_t operator()(const Edge& edge) const;
  };
  struct Node {
    Step step;
    Edge arrival;
    std::uint64_t probed_depth = 0;  // Up to here, a repetition is known to be a loop that ends.
    bool is_leaf = true;
    std::vector<Edge> failed_passes;  // The last edges of some failed passes that began here.
    std::optional<std::int64_t> reading_held;
  };

  Index add_node(const Edge& arrival);
  Index close_pass(const Edge& edge);
  std::vector<Index> path(Index from, Index to) const;
  void restart();
  void go_to(Index target);
  void take(const Reply& reply, Index expected);
  void take_failed_passes();
  void expect(Index index);
  std::size_t period_before(Index index) const;
  void probe_for_spin(Index index);
  [[noreturn]] void refuse_at(Site site, const std::string& cause) const;

  const Plan& plan_;
  const ThreadId id_;
  std::function<void(const Step&)> on_new_step_;
  std::deque<Node> nodes_;
  std::unordered_map<Edge, Index, HashOfEdge> edges_;
  std::unordered_map<Index, ThreadState> end_states_;
  Coroutine function_;
  std::optional<Index> function_at_;
};

}  // namespace verbcheck::testing::engine
