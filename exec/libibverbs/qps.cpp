// The life of queue pairs and shared receive queues.
#include <array>

#include "objects.hpp"

namespace verbcheck::exec {
namespace {

constexpr std::string_view create_verb = "ibv_create_qp";

Service service_of(Context& context, ibv_qp_type type) {
  const Features features = context.traits.features;
  if (context.port.is_efa() && type != IBV_QPT_UD) {
    context.link.refuse(EOPNOTSUPP, create_verb,
                        "EFA has only UD, and SRD through efadv_create_qp_ex. For RC, add --link infiniband");
  }
  if (type == IBV_QPT_RC) return Service::rc;
  if (type == IBV_QPT_UC && features.has(Feature::uc)) return Service::uc;
  if (type == IBV_QPT_UD && features.has(Feature::ud)) return Service::ud;
  context.link.refuse(EOPNOTSUPP, create_verb,
                      "the device has no queue pairs of type " + std::to_string(type));
}

std::uint64_t operations_of(Service service, Features features) {
  std::uint64_t offered = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
  if (service != Service::ud) offered |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
  const bool has_windows = features.has(Feature::memory_windows) && service != Service::ud;
  if (has_windows) offered |= IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_LOCAL_INV;
  if (service != Service::rc) return offered;
  if (has_windows) offered |= IBV_QP_EX_WITH_SEND_WITH_INV;
  if (features.has(Feature::reads)) offered |= IBV_QP_EX_WITH_RDMA_READ;
  if (features.has(Feature::atomics))
    offered |= IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD;
  return offered;
}

void validate(Context& context, const ibv_qp_init_attr_ex& asked, Service service) {
  const auto given = [&](std::uint32_t field) { return (asked.comp_mask & field) != 0; };
  if (!given(IBV_QP_INIT_ATTR_PD) || asked.send_cq == nullptr || asked.recv_cq == nullptr) {
    context.link.refuse(EINVAL, create_verb, "it needs a protection domain and both CQs");
  }
  require_known(create_verb, self(asked.pd));
  if (given(~(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)) ||
      (given(IBV_QP_INIT_ATTR_CREATE_FLAGS) && asked.create_flags != 0)) {
    context.link.refuse(EOPNOTSUPP, create_verb, "there are no creation flags, XRC, TSO or RSS");
  }
  if (given(IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) &&
      (asked.send_ops_flags & ~operations_of(service, context.traits.features)) != 0) {
    context.link.refuse(EOPNOTSUPP, create_verb,
                        "send_ops_flags has an operation that this queue pair lacks");
  }
}

// Devices round up. This one grants no more than is asked, since a program cannot count on more.
ibv_qp_cap grant(ibv_qp_cap asked, bool has_srq) {
  asked.max_send_sge = std::max(asked.max_send_sge, 1U);
  asked.max_recv_sge = has_srq ? 0 : std::max(asked.max_recv_sge, 1U);
  if (has_srq) asked.max_recv_wr = 0;
  return asked;
}

QpSpec with_gather(QpSpec spec, std::uint32_t max_gather) {
  spec.max_gather = max_gather;
  return spec;
}

// Resetting or destroying a queue pair can take entries out of its CQs, so no thread may poll meanwhile.
std::array<std::unique_lock<std::mutex>, 2> stop_polls(ibv_qp* qp) {
  std::unique_lock sends(self(qp->send_cq).polling, std::defer_lock);
  std::unique_lock receives(self(qp->recv_cq).polling, std::defer_lock);
  if (qp->send_cq == qp->recv_cq) {
    sends.lock();
  } else {
    std::lock(sends, receives);
  }
  return {std::move(sends), std::move(receives)};
}

void destroy_between_polls(ibv_qp* qp) {
  const auto locks = stop_polls(qp);
  link_of(qp).ask(call::DestroyQp{handle_of(qp)});
  if (!self(qp->context).port.is_efa()) return;
  for (Cq* cq : {&self(qp->send_cq), &self(qp->recv_cq)}) {
    const std::uint64_t end = cq->ring.added().load(std::memory_order_acquire);
    for (std::uint64_t position = cq->taken; position < end; ++position) {
      if (cq->ring.at(position).qp_num == qp->qp_num) cq->orphans.insert(position);
    }
  }
}

}  // namespace

ibv_qp* create_qp(Context& context, ibv_qp_init_attr_ex& asked, std::optional<Service> chosen) {
  enter("ibv_create_qp", &context.context, (asked.comp_mask & IBV_QP_INIT_ATTR_PD) != 0 ? asked.pd : nullptr,
        asked.send_cq, asked.recv_cq, asked.srq);
  const Service service = chosen ? *chosen : service_of(context, asked.qp_type);
  validate(context, asked, service);
  const ibv_qp_cap cap = grant(asked.cap, asked.srq != nullptr);
  QpSpec spec{.service = service,
              .send_depth = cap.max_send_wr,
              .recv_depth = cap.max_recv_wr,
              .max_inline = cap.max_inline_data,
              .max_gather = std::max(cap.max_send_sge, cap.max_recv_sge),
              .protection_domain = asked.pd->handle};
  if (asked.srq != nullptr) spec.srq = id_at<SrqId>(slot_of(handle_of(asked.srq)));
  const call::CreateQp creation{spec, handle_of(asked.send_cq), handle_of(asked.recv_cq),
                                handle_of(asked.srq)};
  const Handle handle = context.link.ask(creation).created;
  auto* qp = new Qp{
      {{&context.context, asked.qp_context, asked.pd, asked.send_cq, asked.recv_cq, asked.srq,
        static_cast<std::uint32_t>(handle), number_of(handle, context.port.link), IBV_QPS_RESET,
        asked.qp_type}},
      DomainUse(asked.pd),
      {asked.qp_context, asked.send_cq, asked.recv_cq, asked.srq, cap, asked.qp_type, asked.sq_sig_all},
      (asked.comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != 0,
      {QueueKind::send, handle, with_gather(spec, cap.max_send_sge)},
      {QueueKind::receive, handle, with_gather(spec, cap.max_recv_sge)}};
  offer_work_requests(*qp);
  context.qps.add(handle, &qp->qp_base);
  asked.cap = cap;
  return &qp->qp_base;
}

ibv_qp_init_attr_ex extended(const ibv_qp_init_attr& plain, ibv_pd* pd) {
  return {plain.qp_context, plain.send_cq,    plain.recv_cq,       plain.srq, plain.cap,
          plain.qp_type,    plain.sq_sig_all, IBV_QP_INIT_ATTR_PD, pd};
}

void offer_qps(Context& context) {
  context.create_qp_ex = [](ibv_context* opened, ibv_qp_init_attr_ex* asked) {
    return null_on_error([&] { return create_qp(self(opened), *asked); });
  };
}

}  // namespace verbcheck::exec

using namespace verbcheck;
using namespace verbcheck::exec;

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  return null_on_error([&] {
    ibv_qp_init_attr_ex asked = extended(*qp_init_attr, pd);
    ibv_qp* qp = create_qp(self(pd->context), asked);
    qp_init_attr->cap = asked.cap;
    return qp;
  });
}

ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) { return self(qp).extended ? &self(qp) : nullptr; }

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  enter("ibv_modify_qp", qp);
  return error_of([&] {
    const call::ModifyQp change{handle_of(qp), *attr, attr_mask};
    const bool moves = (attr_mask & IBV_QP_STATE) != 0;
    if (moves && attr->qp_state == IBV_QPS_RESET) {
      const auto locks = stop_polls(qp);
      link_of(qp).ask(change);
    } else {
      link_of(qp).ask(change);
    }
    if (moves) qp->state = attr->qp_state;
  });
}

int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask, ibv_qp_init_attr* init_attr) {
  enter("ibv_query_qp", qp);
  return error_of([&] {
    *attr = link_of(qp).ask(call::QueryQp{handle_of(qp)}).attributes;
    *init_attr = self(qp).granted;
    attr->cap = init_attr->cap;
    if ((attr_mask & IBV_QP_STATE) != 0) qp->state = attr->qp_state;
  });
}

int ibv_destroy_qp(ibv_qp* qp) {
  enter("ibv_destroy_qp", qp);
  return error_of([&] {
    Tombstone& tombstone = self(qp).tombstone;
    if (tombstone.state == Tombstone::State::dying)
      verbcheck_report_use(tombstone, "ibv_destroy_qp", Qp::what);
    tombstone.site = link_of(qp).site();
    tombstone.state = Tombstone::State::dying;
    if (const int error = error_of([&] { destroy_between_polls(qp); })) {
      tombstone.state = Tombstone::State::alive;
      fail(error);
    }
    self(qp->context).qps.remove(handle_of(qp));
    self(qp).use.end();
    bury(self(qp), tombstone.site);
  });
}

ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* srq_init_attr) {
  enter("ibv_create_srq", pd);
  return null_on_error([&] {
    Context& context = self(pd->context);
    require_known("ibv_create_srq", self(pd));
    ibv_srq_attr& asked = srq_init_attr->attr;
    asked.max_sge = std::max(asked.max_sge, 1U);
    if (asked.max_sge > context.traits.limits.max_gather) {
      context.link.refuse(EINVAL, "ibv_create_srq", "max_sge is beyond the device's max_srq_sge");
    }
    const Handle handle = context.link.ask(call::CreateSrq{{asked.max_wr, pd->handle}}).created;
    ibv_srq* srq = new Srq{
        {pd->context, srq_init_attr->srq_context, pd, static_cast<uint32_t>(handle)},
        DomainUse(pd),
        {QueueKind::shared_receive, handle, {.recv_depth = asked.max_wr, .max_gather = asked.max_sge}}};
    context.srqs.add(handle, srq);
    return srq;
  });
}

int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* srq_attr, int srq_attr_mask) {
  enter("ibv_modify_srq", srq);
  return error_of([&] {
    if ((srq_attr_mask & ~IBV_SRQ_LIMIT) != 0)
      link_of(srq).refuse(EOPNOTSUPP, "ibv_modify_srq", "it cannot be resized");
    if (srq_attr_mask != 0) link_of(srq).ask(call::ArmSrq{handle_of(srq), srq_attr->srq_limit});
  });
}

int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* srq_attr) {
  enter("ibv_query_srq", srq);
  return error_of([&] {
    const QpSpec& spec = self(srq).receives.spec;
    *srq_attr = {spec.recv_depth, spec.max_gather, link_of(srq).ask(call::QuerySrq{handle_of(srq)}).value};
  });
}

int ibv_destroy_srq(ibv_srq* srq) {
  enter("ibv_destroy_srq", srq);
  return error_of([&] {
    link_of(srq).ask(call::DestroySrq{handle_of(srq)});
    self(srq->context).srqs.remove(handle_of(srq));
    self(srq).use.end();
    bury(self(srq), link_of(srq).site());
  });
}
