// What a scenario declares, and the questions that expressions ask about it, while compiling or at run time.
#pragma once

#include <algorithm>
#include <array>
#include <unordered_map>

#include "harness/interpreter/values.hpp"
#include "transport/layout.hpp"

namespace verbcheck::harness {

struct Members {
  static constexpr std::int32_t left_out = -1;

  std::size_t size() const { return ids.size() - std::count(ids.begin(), ids.end(), left_out); }

  std::array<std::int64_t, 2> counts{1, 1};
  std::vector<std::int32_t> ids;  // Row by row. For a connection, that of its first end.
};

// All that one name stands for: a single thing or a group, perhaps on each of several nodes.
struct Family {
  std::string name;
  Type type{};
  std::size_t dimensions = 0;
  Members members;  // Of nodes, threads, signals and connections.
  // Of buffers, CQs and SRQs. For connections, `ids` lists the ends on that node.
  std::unordered_map<NodeId, Members> on_node;
};

enum class FamilyId : std::uint32_t { none = 0xffffffff };

enum class Window : std::uint8_t { none, write_combining, uncached };
Spellings spellings(Window);

struct BufferFacts {
  NodeId node{};
  RegionSpec region;  // The whole buffer, as it is registered by default.
  bool write_combining = false;
  Window window = Window::none;

  bool is_mapped_on(NodeId user) const { return node == user || window != Window::none; }
  bool combines_stores_of(NodeId user) const {
    return node == user ? write_combining : window == Window::write_combining;
  }
};

struct QpFacts {
  NodeId node{};
  std::optional<QpId> peer;  // As declared.
  QpSpec spec;
};

enum class Query : std::uint8_t {
  pick,         // Of a family: node, row, column.
  buffer_size,  // Of a buffer's start.
  // Of a queue pair.
  peer,
  node,
  send_cq,
  recv_cq,
};

struct Question {
  Query query{};
  FamilyId family = FamilyId::none;
  std::array<std::int64_t, 3> about{};
};

enum class Miss : std::uint8_t { none, no_member, not_on_node, no_such_object, no_peer };

struct Answer {
  std::int64_t value =
      -1;  // After a miss, the value names no node, buffer or queue, so queries about it miss too.
  Miss miss = Miss::none;
};

struct Directory {
  Layout layout;
  std::vector<Family> families;
  std::vector<BufferFacts> buffers;
  std::vector<QpFacts> qps;
  std::vector<CqSpec> cqs;
  std::vector<SrqSpec> srqs;
  bool rewired = false;  // Some step connects a queue pair to a peer of its own choice.
  // The same as in `layout`. Every post and poll reads them, and close together they stay in the CPU's cache.
  std::vector<NodeId> qp_nodes;
  std::vector<NodeId> cq_nodes;
  std::vector<NodeId> srq_nodes;

  void list_queue_nodes();  // Once the layout is complete.
  const Family& family(FamilyId id) const { return families[index_of(id)]; }
  const std::string& node_name(NodeId node) const { return layout.nodes[index_of(node)].name; }
  std::string full_name(const ObjectInfo& object) const { return node_name(object.node) + "." + object.name; }

  Answer answer(const Question& question) const;
  std::string explain(const Question& question, Miss miss) const;
};

// "lanes(2)", or the bare name with no dimensions.
std::string member_name(std::string_view name, std::size_t dimensions, std::int64_t row, std::int64_t column);

}  // namespace verbcheck::harness
