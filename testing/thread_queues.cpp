// A thread's posts and polls, and the life cycle of its queue pairs.
#include "testing/engine/plan.hpp"
#include "testing/engine/step.hpp"

namespace verbcheck::testing {
namespace {

SendRequest message_of(Opcode opcode, const Payload& payload, Address remote) {
  SendRequest request{.opcode = opcode, .remote = remote};
  if (const auto* buffer = std::get_if<Buffer>(&payload); buffer != nullptr && buffer->size > 0) {
    request.local = {{buffer->at, buffer->size}};
  } else if (const auto* word = std::get_if<Value>(&payload)) {
    request.value = word->number;
    request.value_size = word_size;
  }
  return request;
}

SendRequest atomic_of(Opcode opcode, Word local, Word remote, std::uint64_t operand, std::uint64_t expected) {
  return {.opcode = opcode,
          .local = {{local.at, local.size}},
          .remote = remote.at,
          .operand = operand,
          .expected = expected};
}

// A remote buffer of the wrong node is left to the device, which fails the request for its key.
void address(const engine::Plan& plan, SendRequest& request, QpId peer, Where where) {
  if (request.opcode != Opcode::send && request.size() > 0) {
    engine::declared(plan.layout.buffers, request.remote.buffer, "buffer", where);
  }
  if (engine::declared(plan.qp_specs, peer, "connection", where).service == Service::ud)
    request.destination = peer;
}

}  // namespace

bool Thread::post_one(const Connection& on, SendRequest request, const PostOptions& options, Where where) {
  request.id = options.id;
  request.immediate = options.imm.value_or(0);
  request.flags.set(SendFlag::immediate, options.imm.has_value());
  request.flags.set(SendFlag::signaled, options.signaled);
  request.flags.set(SendFlag::fence, options.fence);
  request.flags.set(SendFlag::inline_data, options.inline_data);
  request.flags.set(SendFlag::solicited, options.solicited);
  if (options.imm && !is_message(request.opcode))
    engine::refuse(where, "only a WRITE or a SEND has an immediate");
  const std::size_t end = own_end(on, where);
  for (const Segment& part : request.local) own(part.at, where);
  address(plan_, request, on.ends[1 - end], where);
  return ask(op::PostSend{on.ends[end], std::move(request), options.may_fail}, where).value != 0;
}

bool Thread::write(const Connection& on, const Payload& local, Buffer remote, const PostOptions& options,
                   Where where) {
  return post_one(on, message_of(Opcode::write, local, remote.at), options, where);
}

bool Thread::send(const Connection& on, const Payload& local, const PostOptions& options, Where where) {
  return post_one(on, message_of(Opcode::send, local, {}), options, where);
}

bool Thread::read(const Connection& on, Buffer local, Buffer remote, const PostOptions& options,
                  Where where) {
  return post_one(on, message_of(Opcode::read, local, remote.at), options, where);
}

bool Thread::fetch_add(const Connection& on, Word local, Word remote, std::uint64_t add,
                       const PostOptions& options, Where where) {
  return post_one(on, atomic_of(Opcode::fetch_add, local, remote, add, 0), options, where);
}

bool Thread::compare_swap(const Connection& on, Word local, Word remote, std::uint64_t expect,
                          std::uint64_t swap, const PostOptions& options, Where where) {
  return post_one(on, atomic_of(Opcode::compare_swap, local, remote, swap, expect), options, where);
}

std::size_t Thread::post(const Connection& on, std::vector<SendRequest> chain, bool may_fail, Where where) {
  if (chain.empty()) return 0;
  const std::size_t end = own_end(on, where);
  for (SendRequest& request : chain) {
    if (request.value_size > word_size) engine::refuse(where, "value_size is at most 8");
    if (request.flags.meets({SendFlag::last_line_last, SendFlag::after_earlier})) {
      engine::refuse(where, "the ordering flags of DMA engines are for scenario files only");
    }
    for (const Segment& part : request.local) own(part.at, where);
    address(plan_, request, on.ends[1 - end], where);
  }
  return static_cast<std::size_t>(ask(op::PostChain{on.ends[end], std::move(chain), may_fail}, where).value);
}

bool Thread::recv(const Connection& on, Buffer local, const ReceiveOptions& options, Where where) {
  const QpId qp = on.ends[own_end(on, where)];
  return ask(op::PostReceive{qp, {}, {options.id, own(local, where)}, options.may_fail}, where).value != 0;
}

bool Thread::recv(SrqId on, Buffer local, const ReceiveOptions& options, Where where) {
  plan_.require_on(node_, engine::declared(plan_.layout.srqs, on, "SRQ", where), where);
  return ask(op::PostReceive{{}, on, {options.id, own(local, where)}, options.may_fail}, where).value != 0;
}

Entry Thread::poll(Cq cq, Where where) { return {*this, ask(op::Poll{own(cq, where)}, where).completion}; }

std::optional<Entry> Thread::try_poll(Cq cq, Where where) {
  const Reply reply = ask(op::Poll{own(cq, where), false}, where);
  return reply.value != 0 ? std::optional(Entry(*this, reply.completion)) : std::nullopt;
}

void Thread::reap(Cq cq, std::uint64_t count, Where where) {
  for (; count > 0; --count) ask(engine::Step{op::Poll{own(cq, where)}, engine::Sight::nothing}, where);
}

void Thread::arm(Cq cq, bool solicited_only, Where where) {
  ask(op::Arm{own(cq, where), solicited_only}, where);
}

void Thread::wait_event(Cq cq, Where where) { ask(op::TakeCqEvent{own(cq, where)}, where); }

AsyncEvent Thread::wait_async(Where where) { return ask(op::TakeAsyncEvent{}, where).event; }

std::optional<AsyncEvent> Thread::try_async(Where where) {
  const Reply reply = ask(op::TakeAsyncEvent{false}, where);
  return reply.value != 0 ? std::optional(reply.event) : std::nullopt;
}

void Thread::create(const Connection& on, Where where) {
  const QpId qp = on.ends[own_end(on, where)];
  ask(op::CreateQp{qp, plan_.qp_specs[index_of(qp)]}, where);
}

void Thread::connect(const Connection& on, Where where) {
  const std::size_t end = own_end(on, where);
  ask(op::Connect{on.ends[end], on.ends[1 - end]}, where);
}

void Thread::drain(const Connection& on, Where where) {
  ask(op::ChangeQp{on.ends[own_end(on, where)], op::QpChange::drain}, where);
}

void Thread::reset(const Connection& on, Where where) {
  ask(op::ChangeQp{on.ends[own_end(on, where)], op::QpChange::reset}, where);
}

void Thread::destroy(const Connection& on, Where where) {
  ask(op::ChangeQp{on.ends[own_end(on, where)], op::QpChange::destroy}, where);
}

}  // namespace verbcheck::testing
