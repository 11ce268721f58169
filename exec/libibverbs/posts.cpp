// ibv_post_send, ibv_post_recv and ibv_post_srq_recv.
#include "posts.hpp"

#include "exec/wire/socket.hpp"
#include "transport/support.hpp"

namespace verbcheck::exec {
namespace {

constexpr std::string_view send_verb = "ibv_post_send";
constexpr std::string_view receive_verb = "ibv_post_recv";

void append(PayloadBuffer& payload, Payload bytes) {
  payload.replace(payload.size(), payload.size(), bytes.data(), bytes.size());
}

Payload view(const PayloadBuffer& payload) { return {payload.data(), payload.size()}; }

// Each entry takes room in the queue, even an empty one.
void require_gather(Link& link, std::string_view verb, const WorkQueue& queue, std::size_t count) {
  if (queue.spec.max_gather == 0 || count <= queue.spec.max_gather) return;
  link.refuse(EINVAL, verb,
              "num_sge is " + std::to_string(static_cast<int>(count)) + ", but the queue was created for " +
                  std::to_string(queue.spec.max_gather));
}

void claim_room(Link& link, WorkQueue& queue, std::uint32_t count) {
  const std::uint32_t allowance =
      link.board().allowance(queue.kind, queue.handle).load(std::memory_order_acquire);
  const auto room = static_cast<std::int32_t>(allowance - queue.posted);
  if (room < std::int64_t{count}) link.ask(call::AskForRoom{queue.kind, queue.handle, count});
  queue.posted += count;
}

// EFA's provider goes by the state that the program has last set or queried, and so takes no posts to flush.
void require_efa_state(const ibv_qp& qp, std::string_view verb) {
  if (self(qp.context).port.is_efa() && qp.state == IBV_QPS_ERR)
    link_of(&qp).refuse(EINVAL, verb, "on EFA a queue pair in state ERR takes no requests");
}

void post(Qp& qp, const ibv_send_wr& request) {
  const bool is_efa = self(qp.qp_base.context).port.is_efa();
  if (is_efa && request.opcode != IBV_WR_SEND && request.opcode != IBV_WR_SEND_WITH_IMM)
    link_of(&qp.qp_base)
        .refuse(EINVAL, send_verb, "on EFA it takes only SENDs; RDMA needs the ibv_wr_* calls");
  Draft draft = begin_draft(qp, request.opcode, request.wr_id, request.send_flags);
  record::Send& send = draft.send;
  send.immediate = request.imm_data;
  send.has_next = request.next != nullptr;
  if (qp.qp_base.qp_type == IBV_QPT_UD || is_efa) {
    set_destination(qp, draft, request.wr.ud.ah, request.wr.ud.remote_qpn, request.wr.ud.remote_qkey);
  } else if (send.opcode == Opcode::bind) {
    set_binding(qp, draft, request.bind_mw.mw, request.bind_mw.rkey, request.bind_mw.bind_info);
  } else if (send.opcode == Opcode::invalidate || send.flags.has(SendFlag::invalidate)) {
    send.remote_key = request.invalidate_rkey;
  } else if (is_atomic(send.opcode)) {
    const auto& atomic = request.wr.atomic;
    send.remote_address = atomic.remote_addr;
    send.remote_key = atomic.rkey;
    send.operand = send.opcode == Opcode::fetch_add ? atomic.compare_add : atomic.swap;
    send.expected = atomic.compare_add;
  } else {
    send.remote_address = request.wr.rdma.remote_addr;
    send.remote_key = request.wr.rdma.rkey;
  }
  const std::span<const ibv_sge> entries(request.sg_list, static_cast<unsigned>(request.num_sge));
  // As on mlx5, the flag means nothing on a READ or an atomic.
  if ((request.send_flags & IBV_SEND_INLINE) != 0 && is_message(send.opcode)) {
    require_gather(link_of(&qp.qp_base), send_verb, qp.sends, entries.size());
    for (const ibv_sge& entry : entries)
      add_inline(qp, draft, reinterpret_cast<void*>(entry.addr), entry.length);
  } else if (!is_local(send.opcode)) {
    set_gather(qp, draft, entries);
  }
  submit(qp, {&draft, 1});
}

void post(Context& context, WorkQueue& queue, const ibv_recv_wr& request) {
  const std::span<const ibv_sge> entries(request.sg_list, static_cast<unsigned>(request.num_sge));
  require_gather(context.link, receive_verb, queue, entries.size());
  if (const auto reason = refusal(ReceiveRequest{}, queue.spec, context.traits)) {
    context.link.refuse(EINVAL, receive_verb, *reason);
  }
  PayloadBuffer payload;
  for (ibv_sge entry : entries) {
    context.regions.resolve(entry);
    append(payload, bytes_of(entry));
  }
  claim_room(context.link, queue, 1);
  context.link.tell(record::Receive{queue.kind, queue.handle, context.link.site(), request.wr_id},
                    view(payload));
}

template <class Request, class Post>
int post_chain(Link& link, WorkQueue& queue, Request* request, Request** refused, Post post_one) {
  const int error = error_of([&] {
    const std::lock_guard lock(queue.posting);
    for (; request != nullptr; request = request->next) post_one(*request);
  });
  link.ring_doorbell();
  if (error != 0 && refused != nullptr) *refused = request;
  return error;
}

}  // namespace

void enter_post(const char* verb, ibv_qp* qp) {
  enter(verb, qp);
  if (self(qp).tombstone.state == Tombstone::State::dying)
    verbcheck_report_use(self(qp).tombstone, verb, Qp::what);
}

Draft begin_draft(Qp& qp, ibv_wr_opcode opcode, std::uint64_t id, unsigned flags) {
  static constexpr std::array opcodes{
      Opcode::write,        Opcode::write,     Opcode::send,       Opcode::send, Opcode::read,
      Opcode::compare_swap, Opcode::fetch_add, Opcode::invalidate, Opcode::bind, Opcode::send};
  if (static_cast<std::size_t>(opcode) >= opcodes.size()) {
    link_of(&qp.qp_base).refuse(EOPNOTSUPP, send_verb, "the device has no opcode " + std::to_string(opcode));
  }
  Draft draft{{.qp = qp.sends.handle, .id = id, .opcode = opcodes[opcode]}};
  EnumSet<SendFlag>& set = draft.send.flags;
  set.set(SendFlag::signaled, (flags & IBV_SEND_SIGNALED) != 0 || qp.granted.sq_sig_all != 0);
  set.set(SendFlag::fence, (flags & IBV_SEND_FENCE) != 0);
  set.set(SendFlag::solicited, (flags & IBV_SEND_SOLICITED) != 0);
  set.set(SendFlag::immediate, opcode == IBV_WR_RDMA_WRITE_WITH_IMM || opcode == IBV_WR_SEND_WITH_IMM);
  set.set(SendFlag::invalidate, opcode == IBV_WR_SEND_WITH_INV);
  return draft;
}

void set_destination(Qp& qp, Draft& draft, const ibv_ah* route, std::uint32_t number, std::uint32_t qkey) {
  if (route == nullptr) link_of(&qp.qp_base).refuse(EINVAL, send_verb, "a datagram needs an address handle");
  require_alive(*static_cast<const AddressHandle*>(route), "ibv_post_send");
  draft.send.destination = handle_of_number(number);
  draft.send.route = static_cast<const AddressHandle*>(route)->route;
  draft.send.qkey = qkey;
}

void set_gather(Qp& qp, Draft& draft, std::span<const ibv_sge> entries) {
  Context& context = self(qp.qp_base.context);
  require_gather(context.link, send_verb, qp.sends, entries.size());
  SourcePrint& source = draft.send.source;
  source = {.stores_before = context.link.board().stores.load(), .taken = is_message(draft.send.opcode)};
  for (ibv_sge entry : entries) {
    // What lies outside its region may not be mapped. The device fails such a request.
    if (!context.regions.resolve(entry) && entry.length != 0) source.taken = false;
    // Nor may the addresses of a stale region.
    if (source.taken && context.link.board().stale_regions != 0)
      source.taken = entry.length == 0 || can_pin(entry.addr, entry.length, false);
    if (source.taken) source.add({reinterpret_cast<const std::byte*>(entry.addr), entry.length});
    append(draft.payload, bytes_of(entry));
  }
}

void add_inline(Qp& qp, Draft& draft, const void* data, std::size_t size) {
  if (size > Journal::max_payload)
    link_of(&qp.qp_base).refuse(EINVAL, send_verb, "the inline data is too large");
  draft.send.flags.add(SendFlag::inline_data);
  append(draft.payload, {static_cast<const std::byte*>(data), size});
}

void submit(Qp& qp, std::span<Draft> drafts) {
  Context& context = self(qp.qp_base.context);
  require_efa_state(qp.qp_base, send_verb);
  for (const Draft& draft : drafts) {
    const SendRequest request = request_of(draft.send, view(draft.payload), {}, {});
    if (!qp.takes_inline_writes && request.opcode == Opcode::write && request.is_inline())
      context.link.refuse(EINVAL, send_verb, "on EFA an inline WRITE needs EFADV_QP_FLAGS_INLINE_WRITE");
    if (malformation_of(request, qp.sends.spec.service)) continue;
    if (const auto reason = refusal(request, qp.sends.spec, context.traits)) {
      context.link.refuse(EINVAL, send_verb, *reason);
    }
  }
  claim_room(context.link, qp.sends, drafts.size());
  const Site site = context.link.site();
  for (Draft& draft : drafts) {
    draft.send.site = site;
    draft.send.has_next |= &draft != &drafts.back();
    context.link.tell(draft.send, view(draft.payload));
  }
}

void offer_posts(Context& context) {
  ibv_context_ops& ops = context.context.ops;
  ops.post_send = [](ibv_qp* qp, ibv_send_wr* chain, ibv_send_wr** refused) {
    enter_post("ibv_post_send", qp);
    return post_chain(link_of(qp), self(qp).sends, chain, refused,
                      [&](const ibv_send_wr& request) { post(self(qp), request); });
  };
  ops.post_recv = [](ibv_qp* qp, ibv_recv_wr* chain, ibv_recv_wr** refused) {
    enter_post("ibv_post_recv", qp);
    return post_chain(link_of(qp), self(qp).receives, chain, refused, [&](const ibv_recv_wr& request) {
      require_efa_state(*qp, receive_verb);
      post(self(qp->context), self(qp).receives, request);
    });
  };
  ops.post_srq_recv = [](ibv_srq* srq, ibv_recv_wr* chain, ibv_recv_wr** refused) {
    enter("ibv_post_srq_recv", srq);
    return post_chain(link_of(srq), self(srq).receives, chain, refused, [&](const ibv_recv_wr& request) {
      post(self(srq->context), self(srq).receives, request);
    });
  };
}

}  // namespace verbcheck::exec
