#include "model/check/narration/narrator.hpp"

#include <fmt/core.h>

#include <numeric>

namespace verbcheck::model {

void Narrator::make(const Move& move) {
  has_move_failed_ = true;
  last_thread_.reset();
  if (const auto* event = std::get_if<Event>(&move)) {
    happen(*event);
  } else {
    step(std::get<ThreadStep>(move));
  }
  has_move_failed_ = false;
}

Story Narrator::tell() {
  order_actors();
  return std::move(story_);
}

Story Narrator::tell(const Violation& violation, const std::vector<Extent>& loaded_at_end) {
  story_.violation = violation;
  if (has_move_failed_ && !story_.scenes.empty()) story_.scenes.back().note = "FAILS";
  if (violation.kind == ViolationKind::deadlock) explain_deadlock();
  if (violation.kind == ViolationKind::buffer_in_use && last_thread_) explain_source(*last_thread_);
  if (has_move_failed_ && last_thread_ && violation.kind == ViolationKind::assertion) {
    for (const Loaded& load : loads_[*last_thread_]) {
      if (load.site == violation.site) explain_load(load.extent, load.bytes, load.account);
    }
  }
  // Short-circuit evaluation makes the last load the one that decided.
  if (!loaded_at_end.empty()) {
    const Extent& extent = loaded_at_end.back();
    explain_load(extent, state_.machine().memory().bytes(extent.pages), account_of(extent, std::nullopt));
  }
  story_.details.insert(story_.details.end(), reorderings_.begin(), reorderings_.end());
  return tell();
}

std::size_t Narrator::thread_actor(ThreadId thread) {
  const ThreadInfo& info = layout_.threads[index_of(thread)];
  return actor({info.name, true, info.node});
}

std::size_t Narrator::nic_actor(NodeId from, NodeId to) {
  const std::string& own = layout_.nodes[index_of(from)].name;
  return actor(
      {from == to ? "NIC " + own : fmt::format("NIC {} -> {}", own, layout_.nodes[index_of(to)].name), false,
       from});
}

std::size_t Narrator::actor(const Actor& wanted) {
  const auto [known, is_new] = actor_numbers_.try_emplace(wanted.name, story_.actors.size());
  if (is_new) story_.actors.push_back(wanted);
  return known->second;
}

Scene& Narrator::add(std::size_t actor, Site site, std::string text, std::optional<std::size_t> cause) {
  return story_.scenes.emplace_back(Scene{actor, site, std::move(text), {}, cause});
}

std::string Narrator::label(QpId qp, std::uint64_t number) const {
  return fmt::format("#{}", posted_.at({qp, number}).label);
}

void Narrator::stored(const Extent& extent, std::string by) {
  // Enough for any story that a person reads, and a long timed run stays linear.
  constexpr std::size_t most_remembered = 4096;
  if (stores_.size() == 2 * most_remembered)
    stores_.erase(stores_.begin(), stores_.begin() + most_remembered);
  stores_.push_back({extent, last_scene(), std::move(by)});
}

const Narrator::Touch* Narrator::last_store(const Extent& extent) const {
  const auto found = std::find_if(stores_.rbegin(), stores_.rend(),
                                  [&](const Touch& store) { return store.extent.overlaps(extent); });
  return found == stores_.rend() ? nullptr : &*found;
}

// By node, and with the NICs between the first node's threads and the others'.
void Narrator::order_actors() {
  const std::vector<Actor> actors = std::move(story_.actors);
  const auto is_before = [](const Actor& a, const Actor& b) { return a.node < b.node; };
  const NodeId first =
      actors.empty() ? NodeId{} : std::min_element(actors.begin(), actors.end(), is_before)->node;
  const auto rank = [&](std::size_t i) {
    return std::pair(actors[i].node, actors[i].is_thread == (actors[i].node != first));
  };
  std::vector<std::size_t> order(actors.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return rank(a) < rank(b); });

  std::vector<std::size_t> column(actors.size());
  story_.actors.clear();
  for (const std::size_t i : order) {
    column[i] = story_.actors.size();
    story_.actors.push_back(actors[i]);
  }
  for (Scene& scene : story_.scenes) scene.actor = column[scene.actor];
}

}  // namespace verbcheck::model
