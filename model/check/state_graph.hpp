// The states that a search has found, as hashes, with the edges that `deadlock` is decided on.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "model/device/fingerprint.hpp"
#include "transport/enum_set.hpp"

namespace verbcheck::model {

enum class StateId : std::uint32_t { first = 0 };

struct Edge {
  StateId from;
  StateId to;
};

enum class Mark : std::uint8_t { expanded, full, ends };
using Marks = EnumSet<Mark>;

// Several jobs may add and find states at once; each marks only those that it expands.
class StateGraph {
 public:
  static constexpr std::uint64_t most_states = 0xfff00000;

  struct Added {
    StateId id;
    bool is_new;
  };
  Added add(StateHash hash, StateId parent);
  std::optional<StateId> find(StateHash hash);

  std::size_t size() const { return size_.load(std::memory_order_relaxed); }
  StateId parent(StateId id) const { return node(id).parent; }
  Marks marks(StateId id) const { return node(id).marks; }
  void mark(StateId id, Marks marks) { node(id).marks |= marks; }

 private:
  struct Node {
    StateId parent{};
    Marks marks;
  };

  struct Release {
    void operator()(Node* chunk) const { ::operator delete(chunk); }
  };

  // 96 bits of the hash are kept, and the shard's number is 8 more.
  struct Slot {
    std::uint64_t low = 0;
    std::uint32_t high = 0;
    std::uint32_t id_plus_one = 0;
  };

  struct alignas(64) Shard {
    std::mutex mutex;
    std::vector<Slot> slots;
    std::size_t used = 0;

    Slot& slot_for(std::uint64_t low, std::uint32_t high);
    void make_room();
  };

  static constexpr std::size_t chunk_bits = 22;

  Shard& shard_for(StateHash hash) { return shards_[hash.high >> 56]; }
  using Chunks = std::vector<std::atomic<Node*>>;

  Node& node(StateId id) const {
    const auto index = static_cast<std::size_t>(id);
    return chunks_[index >> chunk_bits].load(std::memory_order_acquire)[index & ((1U << chunk_bits) - 1)];
  }
  void provide_chunk(std::size_t chunk);

  std::array<Shard, 256> shards_;
  std::atomic<std::uint32_t> size_ = 0;
  alignas(64) Chunks chunks_ = Chunks(1U << (32 - chunk_bits));
  std::mutex chunk_mutex_;
  std::vector<std::unique_ptr<Node, Release>> chunk_storage_;
};

// The chance that any two of so many states have the same 104 bits of hash.
double collision_chance(std::uint64_t states);

}  // namespace verbcheck::model
