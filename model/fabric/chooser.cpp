#include "model/fabric/chooser.hpp"

#include <algorithm>
#include <bit>

namespace verbcheck::model {

Spellings spellings(ChoiceKind) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"delay", "split", "second-store", "deferred-store", "thread-switch", "connection-event", "oversleep",
       "nic", "dead-peer", "link-down", "port-flap", "lost-datagram", "lost-ack", "failed-call"});
  return names;
}

std::uint64_t Random::scale(std::uint64_t least, std::uint64_t most) {
  if (most <= least) return least;
  const std::uint64_t low = least << below(std::bit_width((most - 1) / least));
  return low + below(std::min(low, most - low) + 1);
}

Chooser Chooser::seeded(std::uint64_t seed, std::uint32_t fault_budget, ChoiceKinds kinds) {
  Chooser chooser;
  chooser.mixed_seed_ = Random(seed).bits();
  chooser.fault_budget_ = fault_budget;
  chooser.open_kinds_ = fault_budget > 0 ? kinds : kinds - fault_choices;
  return chooser;
}

Chooser Chooser::scripted(const std::vector<Decision>& decisions) {
  Chooser chooser;
  chooser.is_scripted_ = true;
  for (const auto& [key, answer] : decisions) {
    chooser.script_[key] = answer;
    chooser.open_kinds_.add(key.kind);
    chooser.fault_budget_ += fault_choices.has(key.kind) ? 1 : 0;
  }
  return chooser;
}

std::uint64_t Chooser::look_up(const ChoiceKey& key) const {
  const auto found = script_.find(key);
  return found == script_.end() ? 0 : found->second;
}

std::uint64_t Chooser::record(const ChoiceKey& key, std::uint64_t answer) {
  if (answer == 0) return 0;
  const bool is_fault = fault_choices.has(key.kind);
  const auto [entry, is_new] = given_.try_emplace(key, answer);
  if (!is_new) return is_fault ? 0 : entry->second;
  decisions_.push_back({key, answer});
  if (is_fault && ++faults_ == fault_budget_) open_kinds_ -= fault_choices;
  return answer;
}

void Chooser::explain(Cause cause) {
  if (!is_explaining_) return;
  Cause& kept = causes_[cause.key];
  kept = std::move(cause);
}

std::vector<Cause> Chooser::causes() const {
  std::vector<Cause> causes;
  for (const Decision& decision : decisions_) {
    if (const auto found = causes_.find(decision.key); found != causes_.end())
      causes.push_back(found->second);
  }
  return causes;
}

}  // namespace verbcheck::model
