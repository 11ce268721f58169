#pragma once

#include <algorithm>
#include <vector>

#include "operation.hpp"

namespace verbcheck {

// An upper bound on all that a thread may still do, its next operation included. The reduced search trusts
// it: whatever is left out here can be lost there, while too much only costs time.
struct MayAccess {
  struct Range {
    BufferId buffer{};
    ByteCount begin = 0;
    ByteCount end = ~ByteCount{0};

    bool operator==(const Range&) const = default;
  };

  struct Post {
    QpId qp{};
    Opcode opcode{};
    bool may_take_receive = false;
    bool may_be_fetched = false;  // False where the data is certainly inline, or there is none.
    std::vector<Range> local;
    std::vector<Range> remote;

    bool operator==(const Post&) const = default;
  };

  struct Receive {
    QpId qp{};
    bool shared = false;  // To `srq`, not to `qp`.
    SrqId srq{};
    std::vector<Range> local;

    bool operator==(const Receive&) const = default;
  };

  struct Connection {
    QpId qp{};
    QpId peer{};

    bool operator==(const Connection&) const = default;
  };

  struct QpChange {
    QpId qp{};
    op::QpChange change{};

    bool operator==(const QpChange&) const = default;
  };

  // With an inline post too, which loads its source.
  bool may_load(BufferId buffer, ByteCount begin, ByteCount end) const {
    const auto overlaps = [&](const Range& range) {
      return range.buffer == buffer && range.begin < end && begin < range.end;
    };
    return anything || std::ranges::any_of(loads, overlaps) ||
           std::ranges::any_of(posts, [&](const Post& post) {
             return is_message(post.opcode) && std::ranges::any_of(post.local, overlaps);
           });
  }

  // Set by what the lists cannot say: creating a buffer or a queue, destroying a CQ, Remap, memory windows,
  // or code that is opaque.
  bool anything = false;
  bool reads_clock = false;
  bool resets_qps = false;
  bool swaps_words = false;  // With a CpuAtomic, as a lock does.
  bool uses_keys = false;    // It keeps the key that Register replies with, or gives a key as a value.
  bool registers_relaxed = false;
  bool combines_stores = false;
  bool flushes_gpu = false;
  bool takes_async_events = false;

  std::vector<Range> loads;   // Load, Compare, the source of Copy, CpuAtomic.
  std::vector<Range> stores;  // Store, the target of Copy, CpuAtomic.
  std::vector<Post> posts;
  std::vector<Receive> receives;
  std::vector<CqId> awaited_cqs;  // Poll with `wait`.
  std::vector<CqId> probed_cqs;   // Poll without `wait`, Arm, TakeCqEvent.
  std::vector<SignalId> signals_given;
  std::vector<SignalId> signals_taken;
  std::vector<BarrierId> barriers;
  std::vector<BufferId> registered;
  std::vector<BufferId> deregistered;
  std::vector<Connection> connections;
  std::vector<QpChange> changes;
  std::vector<SrqId> armed_srqs;
};

}  // namespace verbcheck
