#include "model/check/reduction/footprint.hpp"

namespace verbcheck::model {

bool add_conflicts(const Execution& state, const EnabledMoves& enabled, const Held& held,
                   Footprint& footprint) {
  for (std::uint32_t index = 0; index < held.moves.size(); ++index) {
    footprint.begin_move(index);
    const auto* step = std::get_if<ThreadStep>(&held.moves[index]);
    const bool is_known =
        step != nullptr ? add_step_conflicts(state, held, *step, enabled.thread(step->thread), footprint)
                        : add_event_conflicts(state, held, std::get<Event>(held.moves[index]), footprint);
    if (!is_known) return false;
  }
  return true;
}

// A thread on Arm can tell long afterwards whether a store came before what it has acquired, and in which
// order the lines of the store came.
bool ConflictCollector::stores(const Extent& extent, ThreadId cpu, ThreadId writer) {
  add({Use::read, Use::write}, extent, cpu);
  if (!machine_.has_weak_threads() || held_.is_race_free || weak_readers(state_, extent, writer).empty())
    return true;
  add({Use::order_point}, viewers_of(machine_, machine_.memory().buffer_of(extent.pages)));
  return !held_.as_one;
}

InlineList<ThreadId, 2> weak_readers(const Execution& state, const Extent& extent, ThreadId writer) {
  const Machine& machine = state.machine();
  const BufferId buffer = machine.memory().buffer_of(extent.pages);
  const std::uint32_t viewers = viewers_of(machine, buffer);
  InlineList<ThreadId, 2> readers;
  for (std::size_t i = 0; i < state.thread_count(); ++i) {
    const auto thread = id_at<ThreadId>(i);
    if (thread == writer || !machine.is_weak(thread) ||
        (viewers != any_resource && viewers != resource(machine.node_of(thread))))
      continue;
    if (state.program()
            .may_access(thread, state.state(thread))
            .may_load(buffer, extent.span.begin, extent.span.end))
      readers.push_back(thread);
  }
  return readers;
}

const Event* harmless_fetch(const Device& device, const Held& held) {
  const auto* event = held.moves.size() == 1 ? std::get_if<Event>(&held.moves.front()) : nullptr;
  if (event == nullptr || event->kind != EventKind::fetch || device.traits().habits.survives_remote_errors)
    return nullptr;
  return device.find(id_at<QpId>(event->owner), event->item)->rules.has(Rule::requester_order) ? event
                                                                                               : nullptr;
}

const QueuePair* gpu_writer(const Execution& state, const Event& event) {
  const Device& device = state.device();
  if (!device.regions().any_on_gpu() || (event.kind != EventKind::place && event.kind != EventKind::result))
    return nullptr;
  const Request& request = *device.find(id_at<QpId>(event.owner), event.item);
  const bool is_result = event.kind == EventKind::result;
  if ((is_result ? request.work.local.size() : request.targets.size()) != 1) return nullptr;
  const BufferId buffer = is_result
                              ? request.work.local.front().at.buffer
                              : state.machine().memory().buffer_of(request.targets.front().extent.pages);
  if (!is_behind_gpu_queue(state.machine(), buffer)) return nullptr;
  return &device.qps()[is_result ? event.owner : index_of(request.responder)];
}

// The poll that takes a SEND's entry commutes with the stores that it would make itself, and with those that
// wait for them.
Access access_of(const Execution& state, QpId responder, const DeferredStore& store) {
  const Device& device = state.device();
  const Extent& extent = store.target.extent;
  Access write{Use::write, resource(state.machine().memory().buffer_of(extent.pages)), extent.span};
  const CqId cq = device.qps()[index_of(responder)].spec.recv_cq;
  const Ring<CqEntry>& entries = device.cqs()[index_of(cq)].entries;
  if (store.is_stored || entries.empty() || entries.front().completion.qp != responder) return write;
  // After a remap, the poll stores into other pages than the NIC would.
  if (state.machine().memory().whole(id_at<BufferId>(write.resource)).pages != extent.pages) return write;
  device.for_each_deferred(entries.front(), [&](const Event&, const DeferredStore& polled) {
    if (&polled == &store || (polled.first_of_send < store.first_of_send && Device::waits_for(store, polled)))
      write.cpu = poller_of(cq);
  });
  return write;
}

}  // namespace verbcheck::model
