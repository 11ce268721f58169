#include "model/check/reduction/covered_faults.hpp"

#include "model/check/reduction/access.hpp"

namespace verbcheck::model {
namespace {

// Each pair of a fault and another move costs a copy of the state.
constexpr std::size_t most_moves_compared = 16;
constexpr std::size_t most_covered_kept = 1 << 20;

bool follow(Execution& state, const Schedule& path) {
  return std::ranges::all_of(path, [&](const Move& move) {
    if (!state.allows(move)) return false;
    state.apply(move);
    return true;
  });
}

}  // namespace

bool is_counted_fault(const Execution& state, const Move& move) {
  const auto* event = std::get_if<Event>(&move);
  return event != nullptr && is_link_fault(event->kind) && !state.device().is_any_port_down();
}

// Moves that conflict with a fault come first in a set, and lead to faults that cover others.
void order_for_covering(const Execution& state, std::vector<Move>& moves) {
  const auto is_other = [&](const Move& move) { return !is_counted_fault(state, move); };
  if (std::ranges::all_of(moves, is_other)) return;
  std::reverse(moves.begin(), std::stable_partition(moves.begin(), moves.end(), is_other));
}

void CoveredFaults::find(const Execution& origin, std::span<const Move> moves, const Schedule& path,
                         const Execution& reached, SymmetricHasher& hasher) {
  if (moves.size() > most_moves_compared) return;
  for (const Move& fault : moves) {
    if (!is_counted_fault(origin, fault) || !reached.allows(fault)) continue;
    try {
      copy_ = origin;
      copy_->apply(fault);
      if (follow(*copy_, path)) found_.push_back(hasher.hash(*copy_));
    } catch (const std::runtime_error&) {
      continue;  // A violation or bad input, which the search meets by itself if it can be reached.
    }
  }
}

void CoveredFaults::commit() {
  if (covered_.size() > most_covered_kept) covered_.clear();
  covered_.insert(found_.begin(), found_.end());
  found_.clear();
}

bool CoveredFaults::covers(const Execution& after_fault, SymmetricHasher& hasher) const {
  return !covered_.empty() && covered_.contains(hasher.hash(after_fault));
}

}  // namespace verbcheck::model
