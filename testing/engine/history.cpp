#include "testing/engine/history.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/quantity.hpp"

namespace verbcheck::testing::engine {
namespace {

// Each branch runs the function from its start, so time grows with the square of the first.
constexpr std::uint64_t most_steps_in_a_run = 20'000;
constexpr std::size_t most_nodes = 500'000;
constexpr std::size_t most_failed_passes_kept = 4;
constexpr std::size_t longest_period = 256;

constexpr const char* advice_on_loops =
    "A loop that waits must say so, with await, or with retry if it posts. For a long run, use Timed or "
    "Verbs.";

}  // namespace

std::size_t History::HashOfEdge::operator()(const Edge& edge) const {
  const Completion& entry = edge.reply.completion;
  return after({0, (std::uint64_t{edge.from} << 32) + entry.id + entry.immediate}, edge.reply).digest;
}

History::History(const Plan& plan, ThreadId id, std::function<void(const Step&)> on_new_step)
    : plan_(plan), id_(id), on_new_step_(std::move(on_new_step)), function_(plan, id) {
  function_.restart();
  add_node({});
}

History::Index History::follow(Index from, const Reply& reply) {
  const Edge edge{from, reply};
  if (const auto known = edges_.find(edge); known != edges_.end()) return known->second;
  go_to(from);
  function_at_.reset();
  function_.feed(reply);
  const bool goes_back = function_.step().position.depth <= step(from).position.depth;
  const Index to = goes_back ? close_pass(edge) : add_node(edge);
  edges_.emplace(edge, to);
  if (!goes_back) probe_for_spin(to);
  return to;
}

History::Destination History::try_out(Index from, const Reply& reply) {
  go_to(from);
  function_at_.reset();
  function_.feed(reply);
  return {function_.step().site, function_.step().position.depth, function_.step().ends};
}

History::Index History::add_node(const Edge& arrival) {
  const Step& found = function_.step();
  if (found.position.depth >= most_steps_in_a_run) {
    refuse_at(
        found.site,
        fmt::format("makes more than {} operations in one execution, which is too many for a search. {}",
                    files::format_count(most_steps_in_a_run), advice_on_loops));
  }
  if (nodes_.size() == most_nodes) {
    refuse_at(found.site,
              fmt::format("has more than {} different histories, which is too many for a search. {}",
                          files::format_count(most_nodes), advice_on_loops));
  }
  const auto index = static_cast<Index>(nodes_.size());
  if (index != root) nodes_[arrival.from].is_leaf = false;
  nodes_.push_back({found, arrival, index == root ? 0 : nodes_[arrival.from].probed_depth});
  if (index != root) {
    const bool has_read = std::holds_alternative<op::ReadClock>(step(arrival.from).operation);
    nodes_.back().reading_held = has_read ? arrival.reply.value : reading_held(arrival.from);
  }
  if (found.ends) end_states_[index] = function_.end_state();
  on_new_step_(found);
  function_at_ = index;
  return index;
}

History::Index History::close_pass(const Edge& edge) {
  Index start = edge.from;
  while (step(start).position.depth > function_.step().position.depth) start = nodes_[start].arrival.from;
  expect(start);
  std::vector<Edge>& passes = nodes_[start].failed_passes;
  if (passes.size() < most_failed_passes_kept) passes.push_back(edge);
  return start;
}

// The nodes after `from`, down to `to`. If `from` is not on the way, it starts at the root instead.
std::vector<History::Index> History::path(Index from, Index to) const {
  std::vector<Index> nodes;
  for (; to != from && to != root; to = nodes_[to].arrival.from) nodes.push_back(to);
  std::ranges::reverse(nodes);
  return nodes;
}

void History::restart() {
  function_at_.reset();
  function_.restart();
  expect(root);
}

void History::go_to(Index target) {
  const std::vector<Index> way = path(function_at_.value_or(root), target);
  if (function_at_ != (way.empty() ? target : nodes_[way.front()].arrival.from)) restart();
  for (const Index next : way) take(nodes_[next].arrival.reply, next);
}

void History::take(const Reply& reply, Index expected) {
  function_at_.reset();
  function_.feed(reply);
  expect(expected);
}

void History::expect(Index index) {
  const Step& now = function_.step();
  const Step& before = step(index);
  if (are_alike(now, before) && now.position.depth == before.position.depth &&
      (!now.ends || function_.end_state() == end_state(index))) {
    function_at_ = index;
    return;
  }
  Sites& sites = *plan_.sites;
  const auto told = [&](const Step& one) {
    return one.ends ? "it returned"
                    : fmt::format("it came to {} ({})", sites.label(one.site), sites.where(one.site).text);
  };
  std::string text = fmt::format("is not deterministic. After the same {}, {} in one run",
                                 files::counted(before.position.depth, "operation"), told(before));
  if (now.site != before.site || now.ends != before.ends) {
    text += ", and in another " + told(now) + ".";
  } else {
    text +=
        now.ends ? ", and in another with other observed values." : ", and in another with other arguments.";
  }
  text +=
      "\n  It must depend only on what its operations return: not on a clock, random numbers, addresses, or "
      "a "
      "variable that outlives the function or is shared with another thread.";
  if (const Site loop = now.last_loop != Site::none ? now.last_loop : before.last_loop; loop != Site::none) {
    text += fmt::format("\n  Nor may a failed pass of a loop, such as that at {}, change what it does later.",
                        sites.label(loop));
  }
  refuse_at(now.ends ? before.site : now.site, text);
}

void History::audit() {
  const bool has_loops =
      std::ranges::any_of(nodes_, [](const Node& node) { return !node.failed_passes.empty(); });
  for (Index leaf = 0; leaf < nodes_.size(); ++leaf) {
    if (!nodes_[leaf].is_leaf) continue;
    restart();
    go_to(leaf);
    if (!has_loops) continue;
    restart();
    take_failed_passes();
    for (const Index next : path(root, leaf)) {
      take(nodes_[next].arrival.reply, next);
      take_failed_passes();
    }
  }
}

void History::take_failed_passes() {
  const Index start = function_at_.value();
  for (const Edge& last : nodes_[start].failed_passes) {
    go_to(last.from);
    take(last.reply, start);
  }
}

// The length of a run of read-only steps that has just been made twice with the same replies, or 0.
std::size_t History::period_before(Index index) const {
  std::vector<const Edge*> looks;  // The latest first.
  for (Index at = index; at != root && looks.size() < 2 * longest_period; at = nodes_[at].arrival.from) {
    const Edge& edge = nodes_[at].arrival;
    if (!only_looks(step(edge.from).operation, edge.reply)) break;
    looks.push_back(&edge);
  }
  const auto same = [&](const Edge* a, const Edge* b) {
    return a->reply == b->reply && are_alike(step(a->from), step(b->from));
  };
  for (std::size_t period = 1; 2 * period <= looks.size(); ++period) {
    const auto earlier = looks.begin() + static_cast<std::ptrdiff_t>(period);
    if (are_alike(step(index), step(looks[period - 1]->from)) &&
        std::equal(looks.begin(), earlier, earlier, same)) {
      return period;
    }
  }
  return 0;
}

// Every pass of an unannounced spin would be a new state, and with a few of them the search would run out of
// memory long before any got deep. So the function is fed the same replies at once, to see if it ever gives
// up.
void History::probe_for_spin(Index index) {
  const std::size_t period =
      step(index).position.depth < nodes_[index].probed_depth ? 0 : period_before(index);
  if (period == 0) return;
  std::vector<const Edge*> pass(period);
  Index at = index;
  for (std::size_t i = period; i-- > 0; at = nodes_[at].arrival.from) pass[i] = &nodes_[at].arrival;

  function_at_.reset();
  std::uint64_t depth = step(index).position.depth;
  for (std::size_t i = 0; depth < most_steps_in_a_run; ++depth, i = (i + 1) % period) {
    if (function_.step().position.depth != depth || !are_alike(function_.step(), step(pass[i]->from))) {
      nodes_[index].probed_depth = depth;
      return;
    }
    function_.feed(pass[i]->reply);
  }
  refuse_at(step(index).site,
            "spins here without saying so, and a search would never end. Write the loop as "
            "await(condition) or await([&] { ...; return done; }).");
}

void History::refuse_at(Site site, const std::string& cause) const {
  throw UsageError(fmt::format("{}: thread {} {}", plan_.sites->label(site),
                               plan_.layout.threads[index_of(id_)].name, cause));
}

}  // namespace verbcheck::testing::engine
