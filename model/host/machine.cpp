#include "model/host/machine.hpp"

namespace verbcheck::model {

Machine::Machine(const Layout& layout, const DeviceTraits& traits)
    : layout_(&layout),
      device_(traits, layout.allowed, layout.faults),
      memory_(layout),
      cpus_(layout.threads.size()),
      signals_(layout.signals.size()),
      arrivals_(layout.barriers.size()) {
  for (const SetupStep& step : layout.setup) {
    try {
      manage(step.node, step.operation);
    } catch (Violation& violation) {
      violation.site = step.site;
      throw;
    }
  }
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    if (cpu_of(id_at<ThreadId>(i)) != CpuModel::arm) continue;
    cpus_[i].arm.emplace();
    ++weak_count_;
  }
  has_arm_ = has_weak_threads();
  memory_.keep_journal(has_arm_);
}

void Machine::list_events(std::vector<Event>& events) const {
  for (std::size_t i = 0; i < cpus_.size(); ++i) list_drains(id_at<ThreadId>(i), events);
  device_.list_events(events);
  if (has_arm_) std::erase_if(events, [this](const Event& event) { return is_reserved(event); });
  for (const NodeId node : layout_->faults.mortal) {
    const Event death{EventKind::kill_node, static_cast<std::uint32_t>(node)};
    if (allows(death)) events.push_back(death);
  }
}

// Of the stores of one step, only the first: the others go ahead only where a search finds that they race.
void Machine::list_drains(ThreadId thread, std::vector<Event>& events) const {
  const StoreQueue& queue = store_queue(thread);
  for (std::size_t i = 0; i < queue.stores().size(); ++i) {
    const QueuedStore& store = queue.stores()[i];
    if ((store.follows_sibling && !store.write_combining) || !queue.may_leave(i, cpu_of(thread))) continue;
    events.push_back(
        {EventKind::drain_store, static_cast<std::uint32_t>(thread), i, {0, store.extent.span.size()}});
  }
}

bool Machine::allows(const Event& event) const {
  if (event.kind == EventKind::kill_node) {
    const std::vector<NodeId>& mortal = layout_->faults.mortal;
    const auto node = id_at<NodeId>(event.owner);
    // A thread that died could never confirm its speculative promise.
    return device_.may_have(Fault::dead_peer) && !device_.is_dead(node) && !is_speculating() &&
           std::find(mortal.begin(), mortal.end(), node) != mortal.end();
  }
  if (event.kind != EventKind::drain_store) return device_.allows(event) && !is_reserved(event);
  if (event.owner >= cpus_.size()) return false;
  const StoreQueue& queue = cpus_[event.owner].queue;
  if (event.item >= queue.stores().size()) return false;
  const QueuedStore& store = queue.stores()[event.item];
  return !event.bytes.empty() && event.bytes.end <= store.extent.span.size() &&
         (event.bytes.begin == 0 || store.grain != Grain::none) &&
         queue.may_leave(event.item, cpu_of(id_at<ThreadId>(event.owner))) && !is_reserved(event);
}

bool Machine::is_optional(const Event& event) const {
  if (event.kind == EventKind::drain_store)
    return cpus_[event.owner].queue.stores()[event.item].write_combining;
  return Device::is_optional(event.kind);
}

Event Machine::first_line(const Event& event) const {
  if (event.kind != EventKind::drain_store) return device_.first_line(event);
  Event line = event;
  const ByteCount start = cpus_[event.owner].queue.stores()[event.item].extent.span.begin;
  line.bytes.end = std::min(event.bytes.end, event.bytes.begin + rest_of_line(start + event.bytes.begin));
  return line;
}

void Machine::list_lines(const Event& event, std::vector<Event>& lines) const {
  if (event.kind == EventKind::drain_store) return lines.push_back(first_line(event));
  device_.list_lines(event, lines);
}

void Machine::perform_on_host(Event event) {
  if (event.kind == EventKind::drain_store)
    return drain(id_at<ThreadId>(event.owner), event.item, event.bytes);

  device_.kill(id_at<NodeId>(event.owner));
  for (std::size_t i = 0; i < cpus_.size(); ++i) {
    if (node_of(id_at<ThreadId>(i)) != id_at<NodeId>(event.owner)) continue;
    cpus_[i].queue.clear();
    retire(id_at<ThreadId>(i));
  }
}

void Machine::describe(Fingerprint& print) const {
  device_.describe(print);
  memory_.describe(print);
  for (std::size_t place = 0; place < cpus_.size(); ++place) cpus_[print.at<ThreadId>(place)].describe(print);
  if (has_weak_threads()) describe_entries(print);
  for (const std::uint64_t count : signals_) print.add(count);
}

}  // namespace verbcheck::model
