// Taking events, with what each means for its id.
#include <fcntl.h>

#include "objects.hpp"

namespace verbcheck::exec::cm {
namespace {

struct Delivered : rdma_cm_event {
  Identifier* debtor = nullptr;  // It cannot be destroyed before the acknowledgement.
  Terms terms;
};

void take_terms(Identifier& id, const Terms& terms) {
  id.peer_terms = terms;
  id.responder_resources = terms.initiator_depth;
  id.initiator_depth = terms.responder_resources;
}

Identifier& adopt_request(Process& process, const Identifier& listener, const Event& request) {
  auto* id = process.ids[request.id] = new Identifier();
  id->id = request.id;
  id->channel = listener.channel;
  id->context = listener.context;
  id->ps = listener.ps;
  id->qp_type = listener.qp_type;
  id->is_bound = true;
  id->ack_timeout = listener.ack_timeout;
  id->retry_count = request.terms.retry_count;
  take_terms(*id, request.terms);
  attach_device(*id, request.own);
  set_peer(*id, request.peer);
  set_path(*id);
  if (listener.own_channel) migrate(*id, nullptr);
  return *id;
}

// With a queue pair of its own, the id finishes the connection by itself.
void take_response(Identifier& id, Delivered& event) {
  take_terms(id, event.terms);
  set_path(id);
  if (id.qp == nullptr) return;
  event.status = -error_of([&] {
    make_ready(id);
    ask(Establish{id.id});
  });
  event.event = event.status == 0 ? RDMA_CM_EVENT_ESTABLISHED : RDMA_CM_EVENT_CONNECT_ERROR;
}

// Each end sees the other's depths from its own side.
void describe(Delivered& event) {
  const Terms& terms = event.terms;
  const void* data = terms.private_size == 0 ? nullptr : terms.private_data.data();
  if (!is_datagram(self(event.id))) {
    event.param.conn = {data,
                        terms.private_size,
                        terms.initiator_depth,
                        terms.responder_resources,
                        terms.flow_control,
                        terms.retry_count,
                        terms.rnr_retry_count,
                        terms.has_srq,
                        terms.qp_number};
  } else if (event.event == RDMA_CM_EVENT_ESTABLISHED) {
    event.param.ud = {data, terms.private_size, Process::current().port().route_to(terms.port),
                      terms.qp_number, RDMA_UDP_QKEY};
  } else {
    event.param.ud = {data, terms.private_size};
  }
}

Delivered* try_take(Channel& channel) {
  Process& process = Process::current();
  const std::lock_guard lock(process.events_mutex);
  const std::optional<Event> taken = process.ask(TakeEvent{channel.id}).event;
  if (!taken) return nullptr;
  const bool is_request = taken->type == RDMA_CM_EVENT_CONNECT_REQUEST;
  Identifier& debtor = *process.ids.at(is_request ? taken->listener : taken->id);
  Identifier& id = is_request ? adopt_request(process, debtor, *taken) : debtor;
  auto* event =
      new Delivered{{&id, is_request ? &debtor : nullptr, taken->type, taken->status}, &debtor, taken->terms};
  ++debtor.unacknowledged;
  if (taken->type == RDMA_CM_EVENT_CONNECT_RESPONSE) take_response(id, *event);
  if (taken->type == RDMA_CM_EVENT_ESTABLISHED && is_iwarp() && !id.peer_terms) {
    take_terms(id, event->terms);
    set_path(id);
  }
  if (taken->type == RDMA_CM_EVENT_REJECTED) error_of([&] { flush(id); });
  describe(*event);
  return event;
}

// Blocks, unless the program has made the descriptor non-blocking.
Delivered* take(Channel& channel) {
  while (true) {
    if (Delivered* event = try_take(channel)) return event;
    if ((fcntl(channel.fd, F_GETFL) & O_NONBLOCK) != 0) fail(EAGAIN);
    Process::current().await(channel.readable);
  }
}

void require_good(const rdma_cm_event& event) {
  if (event.status == 0) return;
  fail(event.status < 0 ? -event.status : ECONNREFUSED);
}

}  // namespace

void acknowledge_kept_event(Identifier& id) {
  if (id.event != nullptr) rdma_ack_cm_event(std::exchange(id.event, nullptr));
}

void await_outcome(Identifier& id) {
  acknowledge_kept_event(id);
  id.event = take(*id.own_channel);
  require_good(*id.event);
}

void ask_and_await(Identifier& id, const Question& question) {
  const bool is_synchronous = id.own_channel != nullptr;  // Otherwise another thread may destroy it at once.
  ask(question);
  if (is_synchronous) await_outcome(id);
}

}  // namespace verbcheck::exec::cm

using namespace verbcheck::exec;
using namespace verbcheck::exec::cm;

int rdma_get_cm_event(rdma_event_channel* channel, rdma_cm_event** event) {
  return minus_one_on_error([&] {
    *event = take(self(channel));
    switch_point("the end of rdma_get_cm_event");
  });
}

int rdma_ack_cm_event(rdma_cm_event* event) {
  return minus_one_on_error([&] {
    if (event == nullptr) fail(EINVAL);
    const std::unique_ptr<Delivered> delivered(static_cast<Delivered*>(event));
    Process& process = Process::current();
    const std::lock_guard lock(process.events_mutex);
    --delivered->debtor->unacknowledged;
    process.acknowledged.notify_all();
  });
}

int rdma_get_request(rdma_cm_id* listen, rdma_cm_id** id) {
  return minus_one_on_error([&] {
    Identifier& listener = self(listen);
    if (!listener.own_channel) fail(EINVAL);
    await_outcome(listener);
    if (listener.event->event != RDMA_CM_EVENT_CONNECT_REQUEST) fail(EINVAL);
    rdma_cm_id* requested = listener.event->id;
    requested->event = std::exchange(listener.event, nullptr);
    if (auto wanted = listener.for_requests;
        wanted && rdma_create_qp(requested, listener.pd, &*wanted) != 0) {
      const int error = errno;
      rdma_destroy_id(requested);
      fail(error);
    }
    *id = requested;
  });
}

const char* rdma_event_str(rdma_cm_event_type event) {
#define NAME(type) \
  case type: return #type
  switch (event) {
    NAME(RDMA_CM_EVENT_ADDR_RESOLVED);
    NAME(RDMA_CM_EVENT_ADDR_ERROR);
    NAME(RDMA_CM_EVENT_ROUTE_RESOLVED);
    NAME(RDMA_CM_EVENT_ROUTE_ERROR);
    NAME(RDMA_CM_EVENT_CONNECT_REQUEST);
    NAME(RDMA_CM_EVENT_CONNECT_RESPONSE);
    NAME(RDMA_CM_EVENT_CONNECT_ERROR);
    NAME(RDMA_CM_EVENT_UNREACHABLE);
    NAME(RDMA_CM_EVENT_REJECTED);
    NAME(RDMA_CM_EVENT_ESTABLISHED);
    NAME(RDMA_CM_EVENT_DISCONNECTED);
    NAME(RDMA_CM_EVENT_DEVICE_REMOVAL);
    NAME(RDMA_CM_EVENT_MULTICAST_JOIN);
    NAME(RDMA_CM_EVENT_MULTICAST_ERROR);
    NAME(RDMA_CM_EVENT_ADDR_CHANGE);
    NAME(RDMA_CM_EVENT_TIMEWAIT_EXIT);
    default: return "UNKNOWN EVENT";
  }
#undef NAME
}
