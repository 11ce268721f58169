#include "model/fabric/pause_frames.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace verbcheck::model::fabric {
namespace {

// A smaller relative change is not passed on.
constexpr double settled_within = 3e-4;
// Ten rounds are usual. What is unsettled after this many is taken up again at the next change.
constexpr int most_rounds = 200;

bool differs(double a, double b) { return std::abs(a - b) > settled_within * std::max(a, b); }

// Whole steps solve a tree of queues at once. Where flows part and meet again they can oscillate.
double step_of(int round) { return round < 2 ? 1 : 1 / (1.5 + round / 16.0); }

template <class T>
void set_member(std::vector<T>& set, T item, bool is_member) {
  if (is_member) return set.push_back(item);
  *std::ranges::find(set, item) = set.back();
  set.pop_back();
}

}  // namespace

void PauseFrames::add_link(LinkId id, double buffer) {
  links_.push_back({.capacity = sharing_.capacity(id), .buffer = buffer});
}

void PauseFrames::add_bundle(BundleId id, std::span<const LinkId> hops) {
  bundles_.emplace_back();
  for (std::size_t hop = 1; hop < hops.size(); ++hop) {
    link(hops[hop]).rank = 2 * hop < hops.size() ? hop : rank_count - (hops.size() - hop);
    const auto [entry, is_new] = turn_ids_.try_emplace({hops[hop - 1], hops[hop]}, turns_.size());
    if (is_new) turns_.push_back({hops[hop - 1], hops[hop]});
    bundles_[index_of(id)].turns.push_back(entry->second);
  }
}

void PauseFrames::list(LinkId id) {
  if (!std::exchange(link(id).is_listed, true)) listed_[link(id).rank].push_back(id);
}

void PauseFrames::set_active(BundleId id, bool is_active) {
  for (const std::size_t index : bundles_[index_of(id)].turns) {
    Turn& turn = turns_[index];
    set_member(link(turn.to).bundles, id, is_active);
    if (is_active ? turn.bundles++ != 0 : --turn.bundles != 0) continue;
    turn.load = turn.share = turn.demand = 0;
    set_member(link(turn.from).outputs, index, is_active);
    set_member(link(turn.to).inputs, index, is_active);
  }
}

void PauseFrames::update_load(BundleId id) {
  Bundle& flows = bundles_[index_of(id)];
  const double load = sharing_.rate(id) * sharing_.flows(id);
  const double before = std::exchange(flows.load, load);
  if (load == before) return;
  if (before == 0) set_active(id, true);
  for (const std::size_t index : flows.turns) {
    Turn& turn = turns_[index];
    turn.load += load - before;
    list(turn.from);
    list(turn.to);
  }
  if (load == 0) set_active(id, false);
}

// The part of its input's mean wait that is due to the other outputs.
double PauseFrames::other_waits(const Turn& turn) const {
  const Link& from = links_[index_of(turn.from)];
  if (from.outputs.size() == 1) return 0;
  return std::max(0.0, from.mean_next_wait - turn.share * wait(turn.to));
}

double PauseFrames::mean_next_wait(const Link& from) const {
  double mean = 0;
  for (const std::size_t output : from.outputs) mean += turns_[output].share * wait(turns_[output].to);
  return mean;
}

void PauseFrames::update_demand(LinkId id) {
  Link& from = link(id);
  if (from.outputs.empty()) return void(from.mean_next_wait = 0);
  double load = 0;
  double demand = 0;
  for (const std::size_t output : from.outputs) load += turns_[output].load;
  for (const std::size_t input : from.inputs) demand += turns_[input].demand;
  // Only a sender's link has bundles there.
  for (const BundleId own : sharing_.bundles_on(id))
    demand += sharing_.flows(own) * sharing_.rate_before(own, id);
  demand = std::min(demand, from.capacity);

  for (const std::size_t output : from.outputs) turns_[output].share = turns_[output].load / load;
  from.mean_next_wait = mean_next_wait(from);
  for (const std::size_t output : from.outputs) {
    Turn& turn = turns_[output];
    const double before = turn.demand;
    turn.demand = turn.share * std::min(demand, from.buffer / other_waits(turn));
    if (turn.demand != before) list(turn.to);
  }
}

// What the inputs bring is a concave, rising function of 1 / wait, so Newton's method converges from 0.
double PauseFrames::wait_that_limits(const Link& queue, double rate) const {
  double demand = 0;
  for (const std::size_t input : queue.inputs) demand += turns_[input].demand;
  if (demand <= rate * (1 + 1e-6)) return 0;

  for (double inverse = 0;;) {
    double brought = 0;
    double slope = 0;
    for (const std::size_t input : queue.inputs) {
      const Turn& turn = turns_[input];
      const double part = turn.share / (turn.share + other_waits(turn) * inverse);
      const double paused = links_[index_of(turn.from)].buffer * part * inverse;
      brought += std::min(paused, turn.demand);
      if (paused < turn.demand) slope += links_[index_of(turn.from)].buffer * part * part;
    }
    if (brought >= rate * (1 - 1e-7) || slope == 0) return 1 / inverse;
    inverse += (rate - brought) / slope;
  }
}

void PauseFrames::update_wait(LinkId id, double step) {
  Link& queue = link(id);
  const double target =
      wait_that_limits(queue, std::min(queue.capacity, queue.buffer / queue.mean_next_wait));
  if (!differs(target, queue.wait)) return;
  const double change = (target == 0 ? 1 : step) * (target - queue.wait);
  queue.wait += change;
  queue.is_unsettled = true;
  for (const std::size_t input : queue.inputs) {
    Link& from = link(turns_[input].from);
    from.mean_next_wait = mean_next_wait(from);
    from.is_unsettled = true;
    list(turns_[input].from);
  }
}

void PauseFrames::update_sender(LinkId id, double step) {
  Link& sender = link(id);
  const double target = std::min(sender.capacity, sender.buffer / sender.mean_next_wait);
  const double allowed = sharing_.capacity(id);
  if (target == allowed) return;
  const bool is_far = differs(target, allowed);
  if (!is_far && target != sender.capacity) return;
  sharing_.set_capacity(id, is_far && step < 1 ? allowed * std::pow(target / allowed, step) : target);
  sender.is_unsettled = true;
}

void PauseFrames::share_senders() {
  for (const BundleId id : sharing_.solve()) {
    changed_.push_back(id);
    update_load(id);
  }
}

bool PauseFrames::keep_unsettled() {
  for (std::vector<LinkId>& links : listed_) {
    std::erase_if(links, [&](LinkId id) {
      link(id).is_listed = std::exchange(link(id).is_unsettled, false);
      return !link(id).is_listed;
    });
  }
  share_senders();
  return std::ranges::any_of(listed_, [](const std::vector<LinkId>& links) { return !links.empty(); });
}

// Demands go downstream and waits upstream. A link lists only links of other ranks.
std::span<const BundleId> PauseFrames::solve() {
  changed_.clear();
  share_senders();
  for (int round = 0; round < most_rounds; ++round) {
    for (const std::vector<LinkId>& links : listed_) {
      for (const LinkId id : links) update_demand(id);
    }
    for (std::size_t rank = rank_count - 1; rank > 0; --rank) {
      for (const LinkId id : listed_[rank]) update_wait(id, step_of(round));
    }
    for (const LinkId id : listed_[0]) update_sender(id, step_of(round));
    if (!keep_unsettled()) break;
  }
  return changed_;
}

double PauseFrames::wait_after(BundleId id, LinkId link) const {
  double later = 0;
  for (const std::size_t turn : bundles_[index_of(id)].turns) {
    if (links_[index_of(turns_[turn].to)].rank > links_[index_of(link)].rank) later += wait(turns_[turn].to);
  }
  return later;
}

}  // namespace verbcheck::model::fabric
