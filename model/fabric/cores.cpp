#include "model/fabric/cores.hpp"

namespace verbcheck::model::fabric {

Cores::Cores(World& world) : world_(world) {
  std::map<std::pair<NodeId, std::uint32_t>, int> users;
  for (const ThreadInfo& thread : world.layout.threads) {
    if (thread.placement.core) ++users[{thread.node, *thread.placement.core}];
  }
  for (const ThreadInfo& thread : world.layout.threads) {
    const std::pair key{thread.node, thread.placement.core.value_or(0)};
    cores_of_.push_back(thread.placement.core && users[key] > 1 ? &cores_[key] : nullptr);
  }
}

bool Cores::claim(ThreadId thread, const Alarm& turn) {
  Core& core = *cores_of_[index_of(thread)];
  if (core.holder == thread) {
    core.spinning = false;
    if (!std::exchange(core.has_stepped, true) || core.waiting.empty() || world_.now() < core.slice_end)
      return true;
    core.holder.reset();
  }
  core.waiting.emplace_back(thread, turn);
  hand_over(thread);
  return false;
}

void Cores::spin(ThreadId thread) {
  Core& core = *cores_of_[index_of(thread)];
  if (core.holder != thread) return;
  core.spinning = true;
  hand_over(thread);
}

void Cores::leave(ThreadId thread) {
  Core& core = *cores_of_[index_of(thread)];
  if (core.holder != thread) return;
  core.holder.reset();
  hand_over(thread);
}

void Cores::on_alarm(std::uint32_t, std::uint32_t owner, std::uint64_t) { hand_over(id_at<ThreadId>(owner)); }

void Cores::hand_over(ThreadId any_thread) {
  Core& core = *cores_of_[index_of(any_thread)];
  if (core.waiting.empty() || (core.holder && !core.spinning)) return;
  if (core.holder && world_.now() < core.slice_end) {
    if (std::exchange(core.alarm_time, core.slice_end) == core.slice_end) return;
    return world_.event_queue.at(core.slice_end, {this, 0, static_cast<std::uint32_t>(any_thread)});
  }
  const auto [next, turn] = core.waiting.front();
  core.waiting.pop_front();
  const bool switches = std::exchange(core.last_to_run, next).value_or(next) != next;
  const double start = world_.now() + (switches ? world_.costs.context_switch : 0);
  core.holder = next;
  core.has_stepped = core.spinning = false;
  core.slice_end = start + world_.costs.time_slice;
  world_.event_queue.at(start, turn);
}

}  // namespace verbcheck::model::fabric
