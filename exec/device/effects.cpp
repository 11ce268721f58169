// Performs an event, with what it means for the processes: bytes, entries, and violations.
#include <fmt/core.h>

#include "exec/device/verbs_device.hpp"
#include "exec/wire/route_header.hpp"
#include "exec/wire/socket.hpp"

namespace verbcheck::exec {
namespace {

using model::Event;
using model::EventKind;
using model::Request;
using model::fabric::Haste;

constexpr const char* uses_unmapped = "a request uses memory that is still registered, but has been unmapped";
constexpr std::size_t longest_history = 100'000;
// Smaller ones keep their memory for the next request.
constexpr std::size_t largest_kept_payload = 4096;

std::uint64_t hash_of(const Segments& segments, Payload rest) {
  SourcePrint print;
  for (const Segment& segment : segments) {
    print.add(rest.first(segment.size));
    rest = rest.subspan(segment.size);
  }
  return print.hash;
}

}  // namespace

void VerbsDevice::perform(const Event& event) {
  if (event.kind == EventKind::kill_node) return kill_process(id_at<NodeId>(event.owner));
  const model::QueuePair& pair = device_.qps()[event.owner];
  if (event.kind != EventKind::flush_receive) {
    try {
      return perform_for_request(event, send_queues_[event.owner].posts[event.item]);
    } catch (const ProcessMemory::Gone& gone) {
      device_.allow({});
      return close(gone.context);
    }
  }
  try {
    device_.perform(event, memory_);
  } catch (const Violation& overrun) {
    throw Caught{overrun.kind,
                 overrun.what(),
                 {{"the flushed receive was posted", {pair.node, overrun.site}},
                  {"the CQ was created", {pair.node, cqs_.in_slot(pair.spec.recv_cq)->created_at}}}};
  }
  copy_entries(pair.spec.recv_cq);
  look_for_async_events(pair.node);
}

void VerbsDevice::perform_for_request(const Event& event, Post& post) {
  const model::QueuePair& pair = device_.qps()[event.owner];
  // The ring keeps a request in place, also when this event is its last.
  const Request& request = pair.requests[event.item];
  const Caller poster{post.context, request.site};
  Segments room;
  if (event.kind == EventKind::deliver && post.route.is_global != 0 && link_ != LinkType::efa) {
    room = device_.receives_of(device_.qp(request.responder)).oldest().work.local;
  }
  const bool carries_bytes = !is_atomic(request.work.opcode);
  if (carries_bytes && reads_memory(event.kind)) post.payload.resize(request.size);
  memory_.carry_in(carries_bytes ? &post.payload : nullptr, event.kind == EventKind::fetch, poster);
  if (chooser_.is_explaining()) remember(event, post, request);
  if (has_sanitized_processes_) check_not_freed(event, request, poster);
  if (board().stale_regions != 0) divert_to_old_pages(event, request, poster);
  if (event.kind == EventKind::give_up && pair.spec.service != Service::rc) {
    findings_.note(
        "an unreliable message was dropped: " + why_undeliverable(id_at<QpId>(event.owner), post, request),
        {{"posted", poster}});
  }

  if (event.kind == EventKind::deliver && pair.spec.service == Service::uc &&
      !is_local(request.work.opcode)) {
    if (const auto refusal = device_.refusal_at_delivery(pair, request);
        refusal && refusal->receive_status == Status::success)
      findings_.note("an unreliable message was dropped: " + refusal->reason, {{"posted", poster}});
  }

  perform_or_blame(event, post);

  if (memory_.met_unmapped()) report_unmapped(poster);
  switch (event.kind) {
    case EventKind::fetch: check_source(request, post); break;
    case EventKind::deliver:
      if (!room.empty() && request.pending.has(model::Stage::notify) &&
          request.receive_status == Status::success)
        write_route_header(room, route_header(port_of(post.context), post.route.grh, request.size));
      break;
    case EventKind::defer: deferred_sends_[post.serial] = {request.targets, post.payload}; break;
    case EventKind::result: memory_.forget_page(); break;
    case EventKind::notify: copy_entries(device_.qp(request.responder).spec.recv_cq, &post); break;
    case EventKind::complete: copy_entries(pair.spec.send_cq); break;
    default: break;
  }
  // Once it has completed, a failed request counts as flushed.
  if (chooser_.is_explaining() && event.kind != EventKind::complete) history_.back().status = request.status;
  if (request.pending.empty() && post.payload.capacity() > largest_kept_payload)
    post.payload = std::vector<std::byte>();
  if (link_ == LinkType::iwarp) {
    look_for_broken_stream(id_at<QpId>(event.owner));
    look_for_broken_stream(request.responder);
  }
  look_for_async_events(post.context);
  if (device_.exists(request.responder)) look_for_async_events(device_.qp(request.responder).node);
}

void VerbsDevice::perform_or_blame(const Event& event, const Post& post) {
  const auto carry_out = [&] {
    link_ == LinkType::efa ? perform_on_efa(event, post) : device_.perform(event, memory_);
  };
  try {
    carry_out();
  } catch (const Violation& violation) {
    const bool has_peer =
        device_.reaches_responder(device_.qps()[event.owner].requests[event.item], id_at<QpId>(event.owner));
    const bool peer_has_gone = post.peer && !is_open(post.peer->context);
    const bool is_unanswered = event.kind == EventKind::give_up && !has_peer;
    // SRD has no connection that could tell a sender whether its peer is ready or still there. Programs learn
    // that from the completion, and the queue pair goes on.
    const bool is_routine =
        event.kind == EventKind::give_up && is_srd(device_.qps()[event.owner].spec) &&
        (has_peer || post.peer_was_destroyed || (post.peer && qps_.find(post.peer->qp) == nullptr));
    const bool is_excused = event.kind == EventKind::lose_link || is_routine ||
                            (is_unanswered && (peer_has_gone || faults_so_far() > 0));
    let_fail(diagnose(violation, event, post), is_excused, carry_out);
  }
}

// The device is kept strict, so that every failure comes with its reason. One that is no violation is noted,
// and then let happen.
void VerbsDevice::let_fail(Caught caught, bool excused, const std::function<void()>& again) {
  if (caught.kind != ViolationKind::completion_error || !(excused || allowed_.has(caught.kind))) {
    throw Caught(std::move(caught));
  }
  findings_.note(std::move(caught.message), std::move(caught.clues));
  device_.allow({ViolationKind::completion_error});
  again();
  device_.allow({});
}

void VerbsDevice::remember(const std::optional<Event>& event, const Post& post, const Request& request) {
  if (history_.size() == longest_history) history_.pop_front();
  RequestStep& step = history_.emplace_back(RequestStep{.time_ns = world_.now() + (event ? 0 : turn_time_),
                                                        .poster = {post.context, request.site},
                                                        .request = post.serial,
                                                        .opcode = request.work.opcode,
                                                        .size = request.size,
                                                        .status = request.status});
  if (post.peer) step.responder = post.peer->context;
  if (!event) return;
  step.event = event->kind;
  step.bytes = event->bytes;
}

// A CPU's stores cannot be seen, but what they leave behind can. The device's own stores are no violation.
void VerbsDevice::check_source(const Request& request, const Post& post) const {
  const SourcePrint& posted = post.source;
  if (!posted.taken || request.has_failed() || allowed_.has(ViolationKind::buffer_in_use)) return;
  if (hash_of(request.work.local, post.payload) == posted.hash) return;
  for (const Segment& source : request.work.local) {
    const model::Span span{source.at.offset, source.at.offset + source.size};
    if (stores_.may_have_stored(memory_.space(post.context).process(), span, posted.stores_before)) return;
  }
  throw Caught{
      ViolationKind::buffer_in_use,
      fmt::format("the source of a {} ({} bytes, wr_id {}) was changed after the post and before the "
                  "device had read it",
                  name_of(request.work.opcode), request.size, request.work.id),
      {{"posted", {post.context, request.site}}}};
}

// The pages went in a way that the library does not see, so what a NIC would find in them is unknown.
void VerbsDevice::report_unmapped(Caller poster) {
  if (!allowed_.has(ViolationKind::buffer_in_use)) {
    throw Caught{ViolationKind::buffer_in_use, uses_unmapped, {{"posted", poster}}};
  }
  findings_.note(uses_unmapped, {{"posted", poster}});
}

void VerbsDevice::finish_stores() {
  stores_.flush();
  for (const Caller poster : stores_.take_lost()) findings_.note(uses_unmapped, {{"posted", poster}});
}

void VerbsDevice::write_route_header(const Segments& room, const ibv_grh& header) {
  model::for_each_local(room, {0, sizeof header}, [&](const Segment& sink, ByteCount, model::Span part) {
    const model::Region* region = device_.regions().find(sink.key);
    const auto claim = region == nullptr
                           ? model::Claim{}
                           : model::Claim{region->node, region->spec.protection_domain, {Right::local_write}};
    if (device_.regions().grant({sink.at, part.size(), sink.key}, claim) == nullptr) return false;
    const model::Extent place = memory_.locate(sink.at, part.size());
    if (pin_of(sink.key)->old_pages.release_of(place.span) != nullptr) return true;
    memory_.store(place, bytes_of(header).subspan(part.begin, part.size()));
    return true;
  });
}

void VerbsDevice::settle() {
  for (const QpId id : nics_.occupied()) nics_.hasten(id, Haste::delivered);
  flush();
}

bool VerbsDevice::hasten(NodeId context, Haste haste, const std::function<bool(QpId)>& chosen) {
  bool has_progressed = false;
  for (const QpId id : nics_.occupied()) has_progressed |= chosen(id) && nics_.hasten(id, haste);
  if (!is_open(context)) throw CallRefused{EIO, "the process has died"};
  return has_progressed;
}

void VerbsDevice::finish_delivered(NodeId context) {
  if (hasten(context, Haste::delivered, [](QpId) { return true; })) return;
  // Without delivery-order, a message that has left can wait behind one that has not.
  const auto is_own = [&](QpId id) { return device_.qps()[index_of(id)].node == context; };
  if (!hasten(context, Haste::all_or_give_up, is_own)) throw std::logic_error("requests cannot finish");
}

}  // namespace verbcheck::exec
