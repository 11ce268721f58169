// All that a System has declared.
#pragma once

#include <memory>

#include "testing/engine/sites.hpp"
#include "testing/thread.hpp"

namespace verbcheck::testing::engine {

// Throws UsageError.
[[noreturn]] void refuse(Where where, const std::string& cause);

template <class Info, class Id>
const Info& declared(const std::vector<Info>& list, Id id, const char* kind, Where where) {
  if (index_of(id) >= list.size()) refuse(where, std::string("this system has no such ") + kind);
  return list[index_of(id)];
}

struct Body {
  std::function<void(Thread&)> function;
  Where where;
};

struct Plan {
  struct Meeting {
    std::vector<std::string> threads;
    Where where;
  };
  struct NetworkText {
    std::string description;
    Where where;
  };
  struct FinalWord {
    ObservableId observable{};
    Word word;
    Site site{};
  };
  struct FinalCheck {
    Condition condition;
    Site site{};
  };

  // Adds what is known only after the last declaration: the order of the set-up, the barriers' parties, the
  // faults, the network.
  Plan completed() const;

  // The state of a thread that has ended, as `finish` reads it.
  static ThreadState ended_with(const Observations& observations);
  Outcome finish(std::span<const ThreadState> threads, FinalMemory& memory) const;

  // These throw UsageError for what is on another node.
  void require_on(NodeId node, const ObjectInfo& object, Where at) const;
  CqId cq_on(NodeId node, Cq cq, Where at) const {
    return cq.ends[end_on(node, layout.cqs, cq.ends, "CQ", at)];
  }
  template <class Id>
  std::size_t end_on(NodeId node, const std::vector<ObjectInfo>& all, std::array<Id, 2> ends,
                     const char* kind, Where at) const {
    if (declared(all, ends[0], kind, at).node == node) return 0;
    require_on(node, declared(all, ends[1], kind, at), at);
    return 1;
  }

  std::string name;
  Where where;
  Layout layout;
  std::shared_ptr<Sites> sites = std::make_shared<Sites>();
  std::vector<Body> bodies;               // By thread.
  std::vector<Meeting> meetings;          // By barrier.
  std::vector<QpSpec> qp_specs;           // By queue pair.
  std::vector<std::uint32_t> srq_depths;  // By SRQ.
  std::vector<FinalWord> final_words;
  std::vector<FinalCheck> final_checks;
  std::optional<FaultPlan> faults;
  std::optional<NetworkText> network;
};

}  // namespace verbcheck::testing::engine
