#include "model/check/traps.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

#include <algorithm>
#include <unordered_map>

namespace verbcheck::model {

std::vector<Trap> find_traps(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists) {
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  for (const std::vector<Edge>* edges : edge_lists) {
    for (const Edge& edge : *edges) {
      sources.push_back(static_cast<std::uint32_t>(edge.from));
      targets.push_back(static_cast<std::uint32_t>(edge.to));
    }
  }
  using None = boost::no_property;
  const boost::compressed_sparse_row_graph<boost::directedS, None, None, None, std::uint32_t, std::uint64_t>
      rows(boost::construct_inplace_from_sources_and_targets, sources, targets, graph.size());
  std::vector<std::uint32_t> component(graph.size());
  std::vector<bool> has_exit(boost::strong_components(
      rows, boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, rows))));

  for (std::uint32_t state = 0; state < component.size(); ++state) {
    const auto [first, last] = adjacent_vertices(state, rows);
    const auto is_outside = [&](std::uint32_t next) { return component[next] != component[state]; };
    if (!graph.marks(StateId{state}).has(Mark::expanded) || std::any_of(first, last, is_outside))
      has_exit[component[state]] = true;
  }

  std::vector<Trap> traps;
  std::unordered_map<std::uint32_t, std::size_t> trap_of_component;
  for (std::uint32_t state = 0; state < component.size(); ++state) {
    if (has_exit[component[state]]) continue;
    const auto [entry, is_new] = trap_of_component.try_emplace(component[state], traps.size());
    if (is_new) traps.push_back({StateId{state}, {}});
    traps[entry->second].marks |= graph.marks(StateId{state});
  }
  std::erase_if(traps, [](const Trap& trap) { return trap.marks.has_all({Mark::full, Mark::ends}); });
  return traps;
}

}  // namespace verbcheck::model
