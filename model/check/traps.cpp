// Tarjan's algorithm, without recursion, keeping only the components that have no way out.
#include "model/check/traps.hpp"

#include <algorithm>

#include "transport/ids.hpp"

namespace verbcheck::model {
namespace {

class TrapFinder {
 public:
  TrapFinder(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists)
      : graph_(graph), first_edge_(graph.size() + 2), number_(graph.size(), unseen) {
    for (const std::vector<Edge>* edges : edge_lists) {
      for (const Edge& edge : *edges) ++first_edge_[index_of(edge.from) + 2];
    }
    for (std::size_t i = 2; i < first_edge_.size(); ++i) first_edge_[i] += first_edge_[i - 1];
    targets_.resize(first_edge_.back());
    for (const std::vector<Edge>* edges : edge_lists) {
      for (const Edge& edge : *edges)
        targets_[first_edge_[index_of(edge.from) + 1]++] = static_cast<std::uint32_t>(edge.to);
    }
  }

  std::vector<Trap> find() {
    for (std::uint32_t root = 0; root < number_.size(); ++root) {
      if (number_[root] == unseen) walk_from(root);
    }
    std::sort(traps_.begin(), traps_.end(), [](const Trap& a, const Trap& b) { return a.entry < b.entry; });
    return std::move(traps_);
  }

 private:
  static constexpr std::uint32_t unseen = 0xffffffff;
  static constexpr std::uint32_t closed = 0xfffffffe;

  struct Frame {
    std::uint32_t state;
    std::uint32_t lowest;
    std::uint64_t next_edge;
    bool has_exit;
  };

  void enter(std::uint32_t state) {
    number_[state] = static_cast<std::uint32_t>(open_.size());
    frames_.push_back(
        {state, number_[state], first_edge_[state], !graph_.marks(StateId{state}).has(Mark::expanded)});
    open_.push_back(state);
  }

  void walk_from(std::uint32_t root) {
    enter(root);
    while (!frames_.empty()) {
      Frame& frame = frames_.back();
      if (frame.next_edge == first_edge_[frame.state + 1]) {
        leave();
        continue;
      }
      const std::uint32_t target = targets_[frame.next_edge++];
      if (number_[target] == unseen) {
        enter(target);
      } else {
        frame.has_exit |= number_[target] == closed;
        frame.lowest = std::min(frame.lowest, number_[target]);
      }
    }
  }

  void leave() {
    const Frame frame = frames_.back();
    frames_.pop_back();
    const bool is_root = frame.lowest == number_[frame.state];
    if (!frames_.empty()) {
      frames_.back().has_exit |= is_root || frame.has_exit;
      frames_.back().lowest = std::min(frames_.back().lowest, frame.lowest);
    }
    if (!is_root) return;

    Trap trap{StateId{frame.state}, {}};
    for (std::size_t i = frame.lowest; i < open_.size(); ++i) {
      number_[open_[i]] = closed;
      trap.entry = std::min(trap.entry, StateId{open_[i]});
      trap.marks |= graph_.marks(StateId{open_[i]});
    }
    open_.resize(frame.lowest);
    if (!frame.has_exit && !trap.marks.has_all({Mark::full, Mark::ends})) traps_.push_back(trap);
  }

  const StateGraph& graph_;
  std::vector<std::uint64_t> first_edge_;
  std::vector<std::uint32_t> targets_;
  std::vector<std::uint32_t> number_;  // Its place in `open_`.
  std::vector<std::uint32_t> open_;
  std::vector<Frame> frames_;
  std::vector<Trap> traps_;
};

}  // namespace

std::vector<Trap> find_traps(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists) {
  return TrapFinder(graph, edge_lists).find();
}

}  // namespace verbcheck::model
