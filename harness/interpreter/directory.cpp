#include "harness/interpreter/directory.hpp"

#include <fmt/core.h>

#include <set>

#include "files/spelling.hpp"

namespace verbcheck::harness {
namespace {

std::int32_t id_in(const Members& members, std::int64_t row, std::int64_t column) {
  const auto [rows, columns] = members.counts;
  if (row < 0 || row >= rows || column < 0 || column >= columns) return Members::left_out;
  return members.ids[row * columns + column];
}

Answer pick_end(const Directory& directory, const Family& family, NodeId node, std::int64_t row,
                std::int64_t column) {
  std::int32_t id = id_in(family.members, row, column);
  if (id == Members::left_out && family.dimensions == 2) id = id_in(family.members, column, row);
  if (id == Members::left_out) return {.miss = Miss::no_member};
  const QpFacts& first = directory.qps[id];
  if (first.node == node) return {handle_of(id_at<QpId>(id))};
  if (first.peer && directory.qps[index_of(*first.peer)].node == node) return {handle_of(*first.peer)};
  return {.miss = Miss::not_on_node};
}

Answer pick(const Directory& directory, const Question& question) {
  const Family& family = directory.family(question.family);
  const auto [node, row, column] = question.about;
  if (family.type == Type::node || family.type == Type::thread || family.type == Type::signal) {
    const std::int32_t id = id_in(family.members, row, column);
    return id == Members::left_out ? Answer{.miss = Miss::no_member} : Answer{id};
  }
  if (static_cast<std::size_t>(node) >= directory.layout.nodes.size()) return {.miss = Miss::no_such_object};
  if (family.type == Type::qp) return pick_end(directory, family, id_at<NodeId>(node), row, column);
  const auto found = family.on_node.find(id_at<NodeId>(node));
  if (found == family.on_node.end()) return {.miss = Miss::not_on_node};
  const std::int32_t id = id_in(found->second, row, column);
  if (id == Members::left_out) return {.miss = Miss::no_member};
  return {family.type == Type::address ? start_of(id_at<BufferId>(id)) : handle_of(id)};
}

Answer about_qp(const Directory& directory, Query query, std::int64_t handle) {
  const auto id = from_handle<QpId>(handle, directory.qps.size());
  if (!id) return {.miss = Miss::no_such_object};
  const QpFacts& qp = directory.qps[index_of(*id)];
  if (query == Query::peer) return qp.peer ? Answer{handle_of(*qp.peer)} : Answer{.miss = Miss::no_peer};
  if (query == Query::node) return {static_cast<std::int64_t>(qp.node)};
  return {handle_of(query == Query::send_cq ? qp.spec.send_cq : qp.spec.recv_cq)};
}

std::string explain_no_member(const Family& family, const Question& question) {
  const auto [node, row, column] = question.about;
  const bool is_local = family.type != Type::qp && !family.on_node.empty();
  const auto [rows, columns] = (is_local ? family.on_node.at(id_at<NodeId>(node)) : family.members).counts;
  const std::string name = member_name(family.name, family.dimensions, row, column);
  if (row >= 0 && row < rows && column >= 0 && column < columns) return name + " is left out by its 'where'";
  if (family.dimensions == 2)
    return fmt::format("there is no {}: the group is {} by {}", name, rows, columns);
  return fmt::format("there is no {}: the group has {}, numbered from 0", name, rows);
}

std::string explain_not_on_node(const Directory& directory, const Family& family, const Question& question) {
  const auto [index, row, column] = question.about;
  const auto node = id_at<NodeId>(index);
  if (family.type == Type::qp) {
    return fmt::format("connection {} has no end on node {}",
                       member_name(family.name, family.dimensions, row, column), directory.node_name(node));
  }
  std::set<std::string_view> present;
  for (const Family& other : directory.families) {
    if (other.type == family.type && other.on_node.contains(node)) present.insert(other.name);
  }
  return fmt::format("node {} has no {} '{}'{}", directory.node_name(node),
                     family.type == Type::address ? "buffer" : "queue", family.name,
                     files::suggestion(family.name, present));
}

}  // namespace

std::string_view describe(Type type) {
  static constexpr std::string_view names[] = {
      "a value",  "a number",     "a time", "a rate", "an address", "a node",    "a thread",
      "a signal", "a queue pair", "a CQ",   "an SRQ", "a status",   "an opcode", "a kind of event"};
  return names[index_of(type)];
}

Spellings spellings(Window) {
  static constexpr std::string_view names[] = {"none", "write-combining", "uncached"};
  return names;
}

std::string member_name(std::string_view name, std::size_t dimensions, std::int64_t row,
                        std::int64_t column) {
  if (dimensions == 0) return std::string(name);
  return dimensions == 1 ? fmt::format("{}({})", name, row) : fmt::format("{}({}, {})", name, row, column);
}

void Directory::list_queue_nodes() {
  for (const ObjectInfo& qp : layout.qps) qp_nodes.push_back(qp.node);
  for (const ObjectInfo& cq : layout.cqs) cq_nodes.push_back(cq.node);
  for (const ObjectInfo& srq : layout.srqs) srq_nodes.push_back(srq.node);
}

Answer Directory::answer(const Question& question) const {
  if (question.query == Query::pick) return pick(*this, question);
  if (question.query != Query::buffer_size) return about_qp(*this, question.query, question.about[0]);
  const auto buffer = nearest_buffer(question.about[0], buffers.size());
  if (!buffer) return {.miss = Miss::no_such_object};
  return {static_cast<std::int64_t>(buffers[index_of(*buffer)].region.size)};
}

std::string Directory::explain(const Question& question, Miss miss) const {
  if (miss == Miss::no_member) return explain_no_member(family(question.family), question);
  if (miss == Miss::not_on_node) return explain_not_on_node(*this, family(question.family), question);
  if (miss == Miss::no_peer) {
    return "queue pair " + full_name(layout.qps[question.about[0] - 1]) + " is declared without another end";
  }
  return fmt::format("the value {} is no queue pair", question.about[0]);
}

}  // namespace verbcheck::harness
