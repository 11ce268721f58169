// What NICs and store queues do. Events that every request has and nobody can see are left out.
#include <fmt/core.h>

#include "model/check/narration/narrator.hpp"

namespace verbcheck::model {

void Narrator::happen(const Event& event) {
  if (!concerns_request(event.kind)) {
    tell_host_event(event);
    return state_.happen(event);
  }
  const auto id = id_at<QpId>(event.owner);
  const std::vector<QueuePair>& pairs = state_.device().qps();
  const Request before = *state_.device().find(id, event.item);
  const NodeId node = pairs[event.owner].node;
  const Telling telling{
      event, before, label(id, event.item),
      nic_actor(node, index_of(before.responder) < pairs.size() && !is_local(before.work.opcode)
                          ? pairs[index_of(before.responder)].node
                          : node),
      posted_.at({id, event.item}).scene};
  const std::size_t scenes_before = story_.scenes.size();
  tell_stage(telling);
  try {
    state_.happen(event);
  } catch (const Violation&) {
    if (story_.scenes.size() == scenes_before)
      add(telling, is_local(before.work.opcode)       ? "is carried out"
                   : event.kind == EventKind::deliver ? "arrives"
                                                      : "is fetched");
    throw;
  }
  const Request* after = state_.device().find(id, event.item);
  if (after != nullptr && after->has_failed() && !before.has_failed()) {
    add(telling, fmt::format("fails: {}", name_of(after->status)));
  } else if (event.kind == EventKind::deliver && is_local(before.work.opcode)) {
    add(telling, before.work.opcode == Opcode::bind ? "binds the window" : "invalidates the key");
  } else if (event.kind == EventKind::deliver && after != nullptr && after->pending.has(Stage::notify)) {
    add(telling, before.work.flags.has(SendFlag::invalidate) ? "takes a receive, and invalidates the key"
                                                             : "takes a receive")
        .note = passing(event, before);
  }
}

Scene& Narrator::add(const Telling& telling, const std::string& text) {
  return add(telling.actor, telling.request.site, telling.label + " " + text, telling.post_scene);
}

void Narrator::tell_stage(const Telling& telling) {
  const Event& event = telling.event;
  const Request& request = telling.request;
  const auto id = id_at<QpId>(event.owner);
  const QueuePair& pair = state_.device().qps()[event.owner];
  const auto add_entry = [&](CqId cq, QpId qp, const std::string& text, const std::string& entry) {
    add(telling, text).note = passing(event, request);
    entries_[{cq, qp}].push_back({last_scene(), entry});
  };

  switch (event.kind) {
    case EventKind::deliver: return;
    case EventKind::defer: return tell_deferral(telling);
    case EventKind::fetch:
    case EventKind::place:
    case EventKind::place_again:
    case EventKind::sample:
    case EventKind::atomic_read:
    case EventKind::atomic_store:
    case EventKind::result: return tell_bytes(telling);
    case EventKind::notify:
      return add_entry(state_.device().qps()[index_of(request.responder)].spec.recv_cq, request.responder,
                       "completes the receive", "receive of " + telling.label);
    case EventKind::complete:
      if (!request.has_failed() && !request.work.flags.has(SendFlag::signaled)) return;
      add_entry(pair.spec.send_cq, id,
                request.has_failed() ? fmt::format("completes: {}", name_of(request.status)) : "completes",
                telling.label);
      if (request.pending.has(Stage::place)) story_.scenes.back().note = "<- not stored yet";
      return;
    case EventKind::give_up: {
      const bool has_peer = state_.device().reaches_responder(request, id);
      add(telling, std::string(has_peer                                  ? "finds no receive"
                               : state_.device().is_cut_off(id, request) ? "finds a port down"
                                                                         : "finds no peer") +
                       (pair.spec.service == Service::rc ? "" : ": dropped"));
      return;
    }
    case EventKind::refetch: add(telling, "is read again"); return;
    case EventKind::lose_datagram: add(telling, "is lost").note = "<- fault"; return;
    case EventKind::lose_ack:
      add(telling, request.work.opcode == Opcode::read ? "loses its answer, and asks again" : "loses its ack")
          .note = "<- fault";
      return;
    default: add(telling, "loses the link").note = "<- fault"; return;
  }
}

void Narrator::tell_deferral(const Telling& telling) {
  const Request& request = telling.request;
  const std::string more = request.targets.size() > 1 ? " and more" : "";
  add(telling, fmt::format("leaves {}{} to the poll", say_.place(request.targets.front().extent), more));
  const std::uint64_t first = state_.device().qps()[index_of(request.responder)].deferred.next_number();
  deferred_[{request.responder, first}] = {
      telling.label, name_of_request(id_at<QpId>(telling.event.owner), telling.event.item), telling.actor,
      request.site, last_scene()};
}

void Narrator::tell_deferred_store(const Event& event) {
  const DeferredStore& store = state_.device().deferred_store(event);
  const Deferred& sender = sender_of(event);
  const Extent& extent = store.target.extent;
  // A store that follows at once was never left to the poll, as far as a reader can tell.
  if (sender.scene != last_scene() || store.is_stored || !story_.scenes.back().text.ends_with("the poll"))
    add(sender.actor, sender.site, {}, sender.scene);
  story_.scenes.back().text = fmt::format(
      "{} stores {}{}", sender.label,
      Phrases::assignment(say_.place(extent), Phrases::value(store.bytes, {0, extent.span.size()})),
      store.is_stored ? " again" : "");
  stored(extent, sender.name);
}

void Narrator::tell_bytes(const Telling& telling) {
  const Event& event = telling.event;
  const Request& request = telling.request;
  const bool is_load = event.kind == EventKind::fetch || event.kind == EventKind::sample ||
                       event.kind == EventKind::atomic_read;
  Bytes payload = request.payload;
  if (event.kind == EventKind::atomic_store) {
    const std::optional<std::uint64_t> updated = atomic_update(request);
    if (!updated) return;
    payload.paint({0, word_size}, *updated);
  }

  const auto tell = [&](const Extent& extent, Span part) {
    // A fetch matters to the story only where the source has been stored to since the post.
    const Touch* store = last_store(extent);
    if (event.kind == EventKind::fetch && (store == nullptr || store->scene < telling.post_scene)) return;
    const std::size_t scenes_before = story_.scenes.size();
    const Extent run =
        extend_run(telling.actor, request.site, event.item << 8 | index_of(event.kind), extent);
    const std::optional<std::string> value =
        is_load ? Phrases::value(state_.machine().memory().bytes(run.pages), run.span)
                : Phrases::value(payload, {part.end - std::min(part.end, run.span.size()), part.end});
    Scene& scene = story_.scenes.back();
    const bool is_posted =
        !is_load &&
        state_.machine().memory().kind(state_.machine().memory().buffer_of(run.pages)) == MemoryKind::gpu &&
        !state_.device().traits().guarantees.has(Guarantee::gpu_order);
    scene.text = fmt::format("{} {} {}{}", telling.label,
                             is_load     ? "reads"
                             : is_posted ? "sends the GPU"
                                         : "stores",
                             Phrases::assignment(say_.place(run), value),
                             event.kind == EventKind::place_again ? " again" : "");
    scene.cause = telling.post_scene;
    if (story_.scenes.size() > scenes_before) scene.note = passing(event, request);
    if (!is_load && !is_posted) stored(extent, name_of_request(id_at<QpId>(event.owner), event.item));
  };

  if (event.kind != EventKind::fetch && event.kind != EventKind::result) {
    const Span bytes = event.bytes.empty() ? Span{0, word_size} : event.bytes;
    return for_each_target(request, bytes,
                           [&](const Target&, const Extent& extent, Span part) { tell(extent, part); });
  }
  for_each_local(request.work.local, event.bytes, [&](const Segment& segment, ByteCount offset, Span part) {
    const Region* region = state_.device().regions().find(segment.key);
    if (region != nullptr && region->live)
      tell(region->extent(segment.at.offset + offset, part.size()), part);
    return true;
  });
}

// The note for an event that comes before a like one of an earlier request, or before lower lines of its own.
std::string Narrator::passing(const Event& event, const Request& request) const {
  Stages like;
  if (event.kind == EventKind::place || event.kind == EventKind::atomic_store ||
      event.kind == EventKind::notify || event.kind == EventKind::sample) {
    like = {Stage::place, Stage::sample, Stage::atomic_store};
  } else if (event.kind == EventKind::deliver || event.kind == EventKind::complete ||
             event.kind == EventKind::result) {
    like = {stage_of(event.kind)};
  }
  const Ring<Request>& requests = state_.device().qps()[event.owner].requests;
  for (std::uint64_t number = requests.first_number(); number < event.item && request.earlier.meets(like);
       ++number) {
    if (requests[number].pending.meets(like)) return "<- passes " + label(id_at<QpId>(event.owner), number);
  }
  const SpanSet& left = event.kind == EventKind::sample ? request.unread : request.unstored;
  const bool goes_by_lines =
      event.kind == EventKind::place || event.kind == EventKind::sample || event.kind == EventKind::result;
  return goes_by_lines && left.overlaps({0, event.bytes.begin}) ? "<- before lower lines" : "";
}

void Narrator::tell_host_event(const Event& event) {
  const Device& device = state_.device();
  if (event.kind == EventKind::kill_node) {
    const auto node = id_at<NodeId>(event.owner);
    add(nic_actor(node, node), Site::none, layout_.nodes[event.owner].name + " dies").note = "<- fault";
  } else if (event.kind == EventKind::reach_gpu) {
    const GpuStore& store = device.gpu_stores()[event.item];
    const std::string what = Phrases::assignment(say_.place(store.extent),
                                                 Phrases::value(store.bytes, {0, store.extent.span.size()}));
    add(nic_actor(store.node, store.node), Site::none, what + " reaches the GPU");
    stored(store.extent, "the NIC");
  } else if (event.kind == EventKind::place_deferred) {
    tell_deferred_store(event);
  } else if (event.kind == EventKind::merge_events) {
    const CompletionQueue& channel = device.cqs()[event.owner];
    add(nic_actor(channel.node, channel.node), Site::none,
        "two events of " + say_.cq(channel.events[event.item]) + " become one");
  } else if (event.kind == EventKind::port_down || event.kind == EventKind::port_up) {
    const auto node = id_at<NodeId>(event.owner);
    const bool is_down = event.kind == EventKind::port_down;
    add(nic_actor(node, node), Site::none,
        fmt::format("port {} {}", event.item, is_down ? "goes down" : "is back"))
        .note = is_down ? "<- fault" : "";
  } else if (event.kind == EventKind::flush_receive) {
    const QueuePair& pair = device.qps()[event.owner];
    add(nic_actor(pair.node, pair.node), Site::none,
        pair.owes_last_wqe_event ? "raises last_wqe_reached" : "flushes a receive");
    if (!pair.owes_last_wqe_event)
      entries_[{pair.spec.recv_cq, id_at<QpId>(event.owner)}].push_back({last_scene(), "a receive"});
  } else {
    tell_drain(event);
  }
}

// A store that shows at once needs no second line.
void Narrator::tell_drain(const Event& event) {
  const auto thread = id_at<ThreadId>(event.owner);
  const Extent extent = state_.machine().touched_by(event).extents.front();
  const std::size_t own = thread_actor(thread);
  const bool is_prompt = !is_piece(event) && run_ && run_->scene == last_scene() &&
                         story_.scenes.back().actor == own && !run_->event && run_->extent.overlaps(extent);
  if (!is_prompt) {
    const Extent run = extend_run(own, Site::none, index_of(event.kind), extent);
    story_.scenes.back().text = "(" + say_.place(run) + " becomes visible)";
  }
  tell_passing_store(event);
  const auto is_copied = [&](const auto& send) { return send.first.overlaps(extent); };
  const auto send = std::find_if(polled_.rbegin(), polled_.rend(), is_copied);
  const bool is_of_poll =
      state_.machine().store_queue(thread).stores()[event.item].polled != Copying::nothing;
  stored(extent, is_of_poll && send != polled_.rend() ? "the poll that took " + send->second
                                                      : layout_.threads[event.owner].name);
}

}  // namespace verbcheck::model
