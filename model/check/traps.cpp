#include "model/check/traps.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

#include <ranges>
#include <unordered_map>

namespace verbcheck::model {

std::vector<Trap> find_traps(const StateGraph& graph, std::span<const std::vector<Edge>* const> edge_lists) {
  auto edges = edge_lists | std::views::transform([](const auto* list) -> auto& { return *list; }) |
               std::views::join | std::views::transform([](Edge edge) {
                 return std::pair(static_cast<std::uint32_t>(edge.from), static_cast<std::uint32_t>(edge.to));
               });
  using None = boost::no_property;
  const boost::compressed_sparse_row_graph<boost::directedS, None, None, None, std::uint32_t, std::uint64_t>
      rows(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), graph.size());
  std::vector<std::uint32_t> component(graph.size());
  std::vector<bool> has_exit(boost::strong_components(
      rows, boost::make_iterator_property_map(component.begin(), get(boost::vertex_index, rows))));

  for (const auto [from, to] : edges) {
    if (component[from] != component[to]) has_exit[component[from]] = true;
  }
  for (std::uint32_t state = 0; state < component.size(); ++state) {
    if (!graph.marks(StateId{state}).has(Mark::expanded)) has_exit[component[state]] = true;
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
