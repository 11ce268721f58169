// Memory windows. A key's low byte is the program's to pick at each bind, and the rest names the window.
#include "posts.hpp"

namespace verbcheck::exec {
namespace {

ibv_mw* alloc_mw(ibv_pd* pd, ibv_mw_type type) {
  enter("ibv_alloc_mw", pd);
  return null_on_error([&] {
    Link& link = link_of(pd);
    if (!self(pd->context).traits.features.has(Feature::memory_windows))
      link.refuse(EOPNOTSUPP, "ibv_alloc_mw", "the profile has no memory windows");
    if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
      link.refuse(EINVAL, "ibv_alloc_mw", "the type is 1 or 2");
    require_known("ibv_alloc_mw", self(pd));
    const WindowSpec spec{type == IBV_MW_TYPE_1 ? WindowType::type_1 : WindowType::type_2, pd->handle};
    const std::uint32_t key = self(pd->context).window_quota.add(link, "ibv_alloc_mw", [&] {
      return link.ask(call::AllocateWindow{spec}).value;
    });
    return new Window{{pd->context, pd, key, key, type}, DomainUse(pd)};
  });
}

int dealloc_mw(ibv_mw* mw) {
  enter("ibv_dealloc_mw", mw);
  return error_of([&] {
    require_known("ibv_dealloc_mw", self(mw));
    link_of(mw).ask(call::FreeWindow{mw->handle});
    self(mw->context).window_quota.remove();
    self(mw).use.end();
    bury(self(mw), link_of(mw).site());
  });
}

// For type 1, whose next key the library picks.
int bind_mw(ibv_qp* qp, ibv_mw* mw, ibv_mw_bind* bind) {
  require_usable("ibv_bind_mw", mw);
  if (mw->type != IBV_MW_TYPE_1 || (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED) != 0)
    return errno = EINVAL;
  ibv_send_wr request{.wr_id = bind->wr_id, .opcode = IBV_WR_BIND_MW, .send_flags = bind->send_flags};
  request.bind_mw = {mw, ibv_inc_rkey(mw->rkey), bind->bind_info};
  ibv_send_wr* refused = nullptr;
  const int error = ibv_post_send(qp, &request, &refused);
  if (error == 0) mw->rkey = request.bind_mw.rkey;
  return error;
}

}  // namespace

void set_binding(Qp& qp, Draft& draft, const ibv_mw* window, std::uint32_t key,
                 const ibv_mw_bind_info& range) {
  if (window == nullptr || (range.mr == nullptr && range.length != 0))
    link_of(&qp.qp_base).refuse(EINVAL, "ibv_post_send", "a bind needs a window, and for its range a region");
  const Window& bound = *static_cast<const Window*>(window);
  require_alive(bound, "ibv_post_send");
  draft.send.remote_key = (bound.identity.handle & ~window_tag_bits) | (key & window_tag_bits);
  draft.send.remote_address = range.addr;
  draft.send.binding = {range.length, range.mr == nullptr ? 0 : range.mr->lkey, range.mw_access_flags};
}

void offer_windows(Context& context) {
  ibv_context_ops& ops = context.context.ops;
  ops.alloc_mw = alloc_mw;
  ops.dealloc_mw = dealloc_mw;
  ops.bind_mw = bind_mw;
}

}  // namespace verbcheck::exec
