// Completion queues, plain and extended.
#include <memory>

#include "objects.hpp"

namespace verbcheck::exec {
namespace {

// The caller holds the CQ's lock. The server hears of the poll before the program sees the entries.
template <class Entry>
int take(Cq& cq, std::span<Entry> entries) {
  const std::uint64_t end =
      cq.orphans.empty() ? cq.ring.added().load(std::memory_order_acquire) : *cq.orphans.begin() + 1;
  const std::uint64_t ready = end - cq.taken;
  const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(ready, entries.size()));
  if (count == 0) return 0;
  bool has_deferred_send = false;
  for (Entry& entry : entries.first(count)) {
    has_deferred_send |= cq.ring.at(cq.taken).deferred_send != 0;
    entry = cq.ring.at(cq.taken++);
  }
  link_of(&cq).tell(record::Polled{handle_of(&cq), count});
  if (has_deferred_send) link_of(&cq).ask(call::CatchUp{});
  cq.empty_polls = 0;
  if (cq.orphans.empty() || cq.orphans.erase(cq.taken - 1) == 0) return static_cast<int>(count);
  // EFA's provider drops such an entry and ends the poll, which fails if it has found no other.
  if (count == 1) link_of(&cq).refuse(EINVAL, "ibv_poll_cq", "the entry's queue pair has been destroyed");
  return static_cast<int>(count - 1);
}

void idle(Cq& cq, std::unique_lock<std::mutex>& lock) {
  const std::uint32_t count = ++cq.empty_polls;
  lock.unlock();
  link_of(&cq).idle(handle_of(&cq), count);
}

int poll_cq(ibv_cq* plain, int wanted, ibv_wc* entries) {
  require_usable("ibv_poll_cq", plain);
  int count = 0;
  const int error = error_of([&] {
    Cq& cq = self(plain);
    std::unique_lock lock(cq.polling);
    count = take(cq, std::span(entries, std::max(wanted, 0)));
    if (count == 0) idle(cq, lock);
  });
  if (count > 0) switch_point("the end of ibv_poll_cq");
  return error == 0 ? count : -error;
}

bool advance(Cq& cq) {
  if (take(cq, std::span(&cq.current, 1)) == 0) return false;
  cq.status = cq.current.status;
  cq.wr_id = cq.current.wr_id;
  return true;
}

int start_poll(ibv_cq_ex* extended, ibv_poll_cq_attr* attributes) {
  if (attributes != nullptr && attributes->comp_mask != 0) return EINVAL;
  require_usable("ibv_start_poll", extended);
  bool found = false;
  const int error = error_of([&] {
    std::unique_lock lock(self(extended).polling);
    found = advance(self(extended));
    if (!found) return idle(self(extended), lock);
    lock.release();  // Until ibv_end_poll.
  });
  return error != 0 || found ? error : ENOENT;
}

int next_poll(ibv_cq_ex* extended) {
  bool found = false;
  const int error = error_of([&] { found = advance(self(extended)); });
  return error != 0 || found ? error : ENOENT;
}

template <class Result, auto Field>
Result read_field(ibv_cq_ex* cq) {
  return self(cq).current.*Field;
}

std::uint64_t read_wall_clock(ibv_cq_ex* cq) {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return now.count() - (link_of(cq).board().device_time_ns() - self(cq).current.time_ns);
}

void offer_extended_polling(Cq& cq) {
  cq.start_poll = start_poll;
  cq.next_poll = next_poll;
  cq.end_poll = [](ibv_cq_ex* polled) {
    self(polled).polling.unlock();
    switch_point("ibv_end_poll");
  };
  cq.read_opcode = read_field<ibv_wc_opcode, &ibv_wc::opcode>;
  cq.read_vendor_err = read_field<std::uint32_t, &ibv_wc::vendor_err>;
  cq.read_byte_len = read_field<std::uint32_t, &ibv_wc::byte_len>;
  cq.read_imm_data = [](ibv_cq_ex* polled) { return self(polled).current.imm_data; };
  cq.read_qp_num = read_field<std::uint32_t, &ibv_wc::qp_num>;
  cq.read_src_qp = read_field<std::uint32_t, &ibv_wc::src_qp>;
  cq.read_wc_flags = read_field<unsigned, &ibv_wc::wc_flags>;
  cq.read_slid = read_field<std::uint32_t, &ibv_wc::slid>;
  cq.read_completion_ts = read_field<std::uint64_t, &CompletionRing::Entry::time_ns>;
  cq.read_completion_wallclock_ns = read_wall_clock;
  cq.read_sl = read_field<std::uint8_t, &ibv_wc::sl>;
  cq.read_dlid_path_bits = read_field<std::uint8_t, &ibv_wc::dlid_path_bits>;
}

void validate(Context& context, const ibv_cq_init_attr_ex& asked) {
  constexpr std::string_view verb = "ibv_create_cq";
  const std::uint32_t flags = (asked.comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS) != 0 ? asked.flags : 0;
  if ((asked.comp_mask & ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)) != 0 ||
      (flags & ~IBV_CREATE_CQ_ATTR_SINGLE_THREADED) != 0) {
    context.link.refuse(EOPNOTSUPP, verb, "overruns cannot be ignored");
  }
  constexpr std::uint64_t times =
      IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK;
  if ((asked.wc_flags & ~(times | IBV_WC_STANDARD_FLAGS)) != 0) {
    context.link.refuse(EOPNOTSUPP, verb,
                        "entries have only timestamps and the fields of IBV_WC_STANDARD_FLAGS");
  }
  if (context.port.is_efa() && (asked.wc_flags & times) != 0)
    context.link.refuse(EOPNOTSUPP, verb, "EFA has no timestamps");
  if (asked.comp_vector != 0) context.link.refuse(EINVAL, verb, "there is one completion vector");
}

ibv_cq_ex* create_cq_ex(ibv_context* opened, ibv_cq_init_attr_ex* asked) {
  enter("ibv_create_cq", opened, asked->channel);
  return null_on_error([&] {
    Context& context = self(opened);
    validate(context, *asked);
    Link::Reply reply = context.cq_quota.add(context.link, "ibv_create_cq", [&] {
      return context.link.ask(call::CreateCq{asked->cqe, handle_of(asked->channel)});
    });
    std::unique_ptr<Cq> cq(new Cq{{.context = opened,
                                   .channel = asked->channel,
                                   .cq_context = asked->cq_context,
                                   .handle = static_cast<std::uint32_t>(reply.created),
                                   .cqe = static_cast<int>(asked->cqe)}});
    cq->ring = CompletionRing(reply.take(0));
    offer_extended_polling(*cq);
    context.cqs.add(reply.created, ibv_cq_ex_to_cq(cq.get()));
    return cq.release();
  });
}

// It waits for the server: otherwise an entry could slip in between the arming and the poll that follows it.
int arm(ibv_cq* cq, int solicited_only) {
  enter("ibv_req_notify_cq", cq);
  return error_of([&] { link_of(cq).ask(call::ArmCq{handle_of(cq), solicited_only != 0}); });
}

}  // namespace

void offer_cqs(Context& context) {
  context.create_cq_ex = create_cq_ex;
  context.context.ops.poll_cq = poll_cq;
  context.context.ops.req_notify_cq = arm;
}

}  // namespace verbcheck::exec

using namespace verbcheck::exec;

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int comp_vector) {
  ibv_cq_init_attr_ex asked{static_cast<uint32_t>(cqe), cq_context, channel,
                            static_cast<uint32_t>(comp_vector)};
  return ibv_cq_ex_to_cq(create_cq_ex(context, &asked));
}

int ibv_resize_cq(ibv_cq* cq, int cqe) {
  enter("ibv_resize_cq", cq);
  return error_of([&] {
    if (self(cq->context).port.is_efa())
      link_of(cq).refuse(EOPNOTSUPP, "ibv_resize_cq", "EFA cannot do that");
    const std::lock_guard lock(self(cq).polling);
    self(cq).ring =
        CompletionRing(link_of(cq).ask(call::ResizeCq{handle_of(cq), static_cast<uint32_t>(cqe)}).take(0));
    self(cq).cqe = cqe;
  });
}

int ibv_destroy_cq(ibv_cq* cq) {
  enter("ibv_destroy_cq", cq);
  return error_of([&] {
    link_of(cq).ask(call::DestroyCq{handle_of(cq)});
    self(cq->context).cqs.remove(handle_of(cq));
    self(cq->context).cq_quota.remove();
    self(cq).ring = CompletionRing();
    bury(self(cq), link_of(cq).site());
  });
}
