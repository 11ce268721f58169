#include "model/check/state_graph.hpp"

#include <algorithm>
#include <cmath>

namespace verbcheck::model {

StateGraph::Slot& StateGraph::Shard::slot_for(std::uint64_t low, std::uint32_t high) {
  const std::size_t mask = slots.size() - 1;
  std::size_t at = low & mask;
  while (slots[at].id_plus_one != 0 && (slots[at].low != low || slots[at].high != high)) at = (at + 1) & mask;
  return slots[at];
}

void StateGraph::Shard::make_room() {
  if (4 * (used + 1) <= 3 * slots.size()) return;
  std::vector<Slot> old(std::max<std::size_t>(8, 2 * slots.size()));
  old.swap(slots);
  for (const Slot& slot : old) {
    if (slot.id_plus_one != 0) slot_for(slot.low, slot.high) = slot;
  }
}

StateGraph::Added StateGraph::add(StateHash hash, StateId parent) {
  Shard& shard = shard_for(hash);
  const std::lock_guard lock(shard.mutex);
  shard.make_room();
  Slot& slot = shard.slot_for(hash.low, static_cast<std::uint32_t>(hash.high));
  if (slot.id_plus_one != 0) return {StateId{slot.id_plus_one - 1}, false};

  const std::uint32_t index = size_.fetch_add(1, std::memory_order_relaxed);
  slot = {hash.low, static_cast<std::uint32_t>(hash.high), index + 1};
  ++shard.used;
  provide_chunk(index >> chunk_bits);
  node(StateId{index}) = {parent, {}};
  return {StateId{index}, true};
}

std::optional<StateId> StateGraph::find(StateHash hash) {
  Shard& shard = shard_for(hash);
  const std::lock_guard lock(shard.mutex);
  shard.make_room();
  const Slot& slot = shard.slot_for(hash.low, static_cast<std::uint32_t>(hash.high));
  return slot.id_plus_one == 0 ? std::nullopt : std::optional{StateId{slot.id_plus_one - 1}};
}

void StateGraph::provide_chunk(std::size_t chunk) {
  if (chunks_[chunk].load(std::memory_order_acquire) != nullptr) return;
  const std::lock_guard lock(chunk_mutex_);
  if (chunks_[chunk].load(std::memory_order_relaxed) != nullptr) return;
  // Not filled in, so that a small search touches only the pages that it uses.
  chunk_storage_.emplace_back(static_cast<Node*>(::operator new(sizeof(Node) << chunk_bits)));
  chunks_[chunk].store(chunk_storage_.back().get(), std::memory_order_release);
}

double collision_chance(std::uint64_t states) {
  const auto count = static_cast<double>(states);
  return std::ldexp(count * std::max(0.0, count - 1) / 2, -104);
}

}  // namespace verbcheck::model
