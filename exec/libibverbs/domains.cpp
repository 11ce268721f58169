// Protection domains. Thread domains and the allocators of parent domains are hints, which the library need
// not take.
#include "objects.hpp"

namespace verbcheck::exec {
namespace {

ibv_td* alloc_td(ibv_context* context, ibv_td_init_attr* asked) {
  return null_on_error([&] {
    if (asked->comp_mask != 0) fail(EINVAL);
    return new ThreadDomain{{context}};
  });
}

int dealloc_td(ibv_td* td) {
  return error_of([&] {
    auto* domain = static_cast<ThreadDomain*>(td);
    if (domain->users != 0) link_of(td).refuse(EBUSY, "ibv_dealloc_td", "a parent domain still has it");
    delete domain;
  });
}

ibv_pd* alloc_parent_domain(ibv_context* context, ibv_parent_domain_init_attr* asked) {
  return null_on_error([&] {
    constexpr std::uint32_t known =
        IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS | IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT;
    if (asked->pd == nullptr || (asked->comp_mask & ~known) != 0) fail(EINVAL);
    auto* parent = new Domain{
        {context, asked->pd->handle}, static_cast<Domain*>(asked->pd), static_cast<ThreadDomain*>(asked->td)};
    ++parent->base->users;
    if (parent->thread_domain != nullptr) ++parent->thread_domain->users;
    return parent;
  });
}

}  // namespace

void offer_domains(Context& context) {
  context.alloc_td = alloc_td;
  context.dealloc_td = dealloc_td;
  context.alloc_parent_domain = alloc_parent_domain;
}

}  // namespace verbcheck::exec

using namespace verbcheck::exec;

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  enter("ibv_alloc_pd", context);
  return null_on_error([&] {
    Link& link = self(context).link;
    return self(context).domain_quota.add(link, "ibv_alloc_pd", [&] {
      if (link.board().calls_may_fail) link.ask(call::AllocateDomain{});
      return new Domain{{context, ++link.board().domains}};
    });
  });
}

int ibv_dealloc_pd(ibv_pd* pd) {
  enter("ibv_dealloc_pd", pd);
  return error_of([&] {
    auto* domain = static_cast<Domain*>(pd);
    require_known("ibv_dealloc_pd", *domain);
    if (domain->users != 0) {
      link_of(pd).refuse(EBUSY, "ibv_dealloc_pd",
                         "it still has regions, queues, address handles or parent domains");
    }
    if (domain->base != nullptr) {
      --domain->base->users;
    } else {
      self(pd->context).domain_quota.remove();
    }
    if (domain->thread_domain != nullptr) --domain->thread_domain->users;
    bury(*domain, link_of(pd).site());
  });
}
