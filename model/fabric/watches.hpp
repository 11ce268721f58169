// The threads that wait for something to change.
#pragma once

#include "model/fabric/event_queue.hpp"
#include "transport/ids.hpp"
#include "transport/inline_list.hpp"

namespace verbcheck::model::fabric {

// Something that a thread can read. A node stands for all of its state that has no topic of its own.
enum class Topic : std::uint32_t {};

inline constexpr std::size_t topic_kinds = 5;
constexpr Topic topic(NodeId id) { return id_at<Topic>(index_of(id) * topic_kinds); }
constexpr Topic topic(BufferId id) { return id_at<Topic>(index_of(id) * topic_kinds + 1); }
constexpr Topic topic(CqId id) { return id_at<Topic>(index_of(id) * topic_kinds + 2); }
constexpr Topic topic(SignalId id) { return id_at<Topic>(index_of(id) * topic_kinds + 3); }
constexpr Topic topic(BarrierId id) { return id_at<Topic>(index_of(id) * topic_kinds + 4); }

class Watches {
 public:
  // `alarm` is called once, at the next change. It replaces an earlier one of the same owner.
  [[gnu::always_inline]] void watch(Topic subject, const Alarm& alarm) {
    has_had_nodes_ |= index_of(subject) % topic_kinds == 0;
    if (index_of(subject) >= alarms_.size()) alarms_.resize(index_of(subject) + 1);
    Alarms& alarms = alarms_[index_of(subject)];
    for (Alarm& earlier : alarms) {
      if (earlier.owner == alarm.owner) return void(earlier = alarm);
    }
    alarms.push_back(alarm);
  }

  // A handler that this calls may watch again, but must not call this.
  void wake(Topic subject) {
    if (index_of(subject) >= alarms_.size()) return;
    Alarms& alarms = alarms_[index_of(subject)];
    if (alarms.empty()) return;
    if (alarms.size() > 1) return ring_all(alarms);
    const Alarm& only = alarms.front();
    alarms.clear();
    only.ring();
  }

  // Whether a node has ever been watched. If not, events need not wake their nodes.
  bool has_had_nodes() const { return has_had_nodes_; }

 private:
  using Alarms = InlineList<Alarm, 1>;

  [[gnu::noinline]] void ring_all(Alarms& alarms) {
    ringing_ = alarms;
    alarms.clear();
    for (const Alarm& alarm : ringing_) alarm.ring();
  }

  bool has_had_nodes_ = false;
  std::vector<Alarms> alarms_;
  Alarms ringing_;
};

}  // namespace verbcheck::model::fabric
