// Regions and address handles.
#include <sys/mman.h>
#include <unistd.h>

#include "exec/wire/efa.hpp"
#include "exec/wire/route_header.hpp"
#include "objects.hpp"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

namespace verbcheck::exec {
namespace {

struct Region : ibv_mr {
  DomainUse use;
  call::Register registration;
  Identity identity{context, handle};
  static constexpr const char* what = "a region";
  Tombstone tombstone;
};

Region& entered(const char* verb, ibv_mr* mr) {
  switch_point(verb);
  auto& region = *static_cast<Region*>(mr);
  require_alive(region, verb);
  require_usable(verb, mr->context);
  require_known(verb, region);
  return region;
}

void validate(Link& link, const call::Register& asked) {
  constexpr unsigned offered = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                               IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_HUGETLB | IBV_ACCESS_MW_BIND |
                               IBV_ACCESS_ZERO_BASED | static_cast<unsigned>(IBV_ACCESS_OPTIONAL_RANGE);
  constexpr std::string_view verb = "ibv_reg_mr";
  const bool writable = (asked.access & IBV_ACCESS_LOCAL_WRITE) != 0;
  if ((asked.access & ~offered) != 0) link.refuse(EOPNOTSUPP, verb, "there is no on-demand paging");
  if (!writable && (asked.access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) != 0) {
    link.refuse(EINVAL, verb, "remote writes and atomics need IBV_ACCESS_LOCAL_WRITE too");
  }
  // Linux counts pages and not bytes (ib_umem_get), so it takes an empty region that lies inside a page.
  const bool has_no_page = asked.size == 0 && asked.address % getpagesize() == 0;
  if (has_no_page || asked.address + asked.size < asked.address) {
    link.refuse(EINVAL, verb, "the length is " + std::to_string(asked.size));
  }
  if (!can_pin(asked.address, asked.size, writable)) {
    link.refuse(EFAULT, verb, writable ? "the memory is not mapped for writing" : "the memory is not mapped");
  }
}

call::Register prepared(ibv_pd* pd, call::Register registration) {
  require_known("ibv_reg_mr", self(pd));
  registration.domain = pd->handle;
  if ((registration.access & IBV_ACCESS_ZERO_BASED) != 0) registration.iova = 0;
  constexpr unsigned beyond_efa = IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND | IBV_ACCESS_ZERO_BASED;
  if (self(pd->context).port.is_efa() && (registration.access & beyond_efa) != 0)
    link_of(pd).refuse(EOPNOTSUPP, "ibv_reg_mr", "EFA has no atomics, windows or zero-based regions");
  validate(link_of(pd), registration);
  return registration;
}

ibv_mr enrol(ibv_pd* pd, const call::Register& asked) {
  Context& context = self(pd->context);
  const call::Register registration = prepared(pd, asked);
  const std::uint32_t key = context.link.ask(registration).value;
  const ibv_mr region{pd->context, pd, reinterpret_cast<void*>(registration.address), registration.size, key,
                      key,         key};
  context.regions.add(region, registration.iova);
  watch_region(region);
  return region;
}

void change_in_place(ibv_mr& region, ibv_pd* pd, const call::Register& asked) {
  const call::Register registration = prepared(pd, asked);
  link_of(pd).ask(call::Reregister{region.lkey, registration});
  self(pd->context).regions.add(region, registration.iova);
  region.pd = pd;
}

void withdraw(const ibv_mr& region) {
  link_of(&region).ask(call::Deregister{region.lkey});
  self(region.context).regions.remove(region);
  unwatch_region(region);
}

}  // namespace

// Kernels before 5.14 have no advice for this, and cannot say whether the pages are writable.
bool can_pin(std::uint64_t address, ByteCount size, bool writable) {
  const ByteCount page = getpagesize();
  auto* start = reinterpret_cast<char*>(address / page * page);
  size += address % page;
  if (madvise(start, size, writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0) return true;
  const bool old_kernel = madvise(nullptr, 0, MADV_POPULATE_READ) != 0;
  if (!old_kernel || msync(start, size, MS_ASYNC) != 0) return false;
  for (ByteCount offset = 0; offset < size; offset += page) {
    if (access(start + offset, F_OK) != 0 && errno == EFAULT) return false;  // The kernel loads from it.
  }
  return true;
}

void RegionIndex::add(const ibv_mr& region, std::uint64_t iova) {
  const std::lock_guard lock(mutex_);
  regions_[region.lkey] = {reinterpret_cast<std::uintptr_t>(region.addr), iova, region.length};
}

void RegionIndex::remove(const ibv_mr& region) {
  const std::lock_guard lock(mutex_);
  regions_.erase(region.lkey);
}

bool RegionIndex::resolve(ibv_sge& entry) const {
  const std::lock_guard lock(mutex_);
  const auto found = regions_.find(entry.lkey);
  if (found == regions_.end()) return false;
  const Extent& region = found->second;
  const ByteCount offset = entry.addr - region.iova;
  entry.addr = region.address + offset;
  return fits(offset, entry.length, region.size);
}

}  // namespace verbcheck::exec

using namespace verbcheck::exec;

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
  enter("ibv_reg_mr", pd);
  return null_on_error([&] {
    const call::Register registration{reinterpret_cast<std::uintptr_t>(addr), iova, length, access};
    return new Region{enrol(pd, registration), DomainUse(pd), registration};
  });
}

ibv_mr* ibv_reg_mr_iova(ibv_pd* pd, void* addr, size_t length, uint64_t iova, int access) {
  return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

ibv_mr* ibv_reg_mr(ibv_pd* pd, void* addr, size_t length, int access) {
  return ibv_reg_mr_iova2(pd, addr, length, reinterpret_cast<std::uintptr_t>(addr), access);
}

// A region that is moved gets new keys, as it may on a NIC. Otherwise it keeps them.
int ibv_rereg_mr(ibv_mr* mr, int flags, ibv_pd* pd, void* addr, size_t length, int access) {
  const auto changes = [flags](int what) { return (flags & what) != 0; };
  // rdma-core finds these by itself. Whatever else fails is the kernel's command.
  if (changes(~IBV_REREG_MR_FLAGS_SUPPORTED) ||
      (changes(IBV_REREG_MR_CHANGE_TRANSLATION) && (addr == nullptr || length == 0)) ||
      (!changes(IBV_REREG_MR_CHANGE_ACCESS) && access != 0)) {
    errno = EINVAL;
    return IBV_REREG_MR_ERR_INPUT;
  }
  const int error = error_of([&] {
    if (flags == 0) fail(EINVAL);
    Region& region = entered("ibv_rereg_mr", mr);
    call::Register registration = region.registration;
    if (changes(IBV_REREG_MR_CHANGE_ACCESS)) registration.access = access;
    if (!changes(IBV_REREG_MR_CHANGE_PD)) pd = mr->pd;
    if (pd == nullptr || pd->context != mr->context) fail(EINVAL);
    if (changes(IBV_REREG_MR_CHANGE_TRANSLATION)) {
      registration.address = registration.iova = reinterpret_cast<std::uintptr_t>(addr);
      registration.size = length;
      withdraw(std::exchange(*mr, enrol(pd, registration)));
    } else {
      change_in_place(*mr, pd, registration);
    }
    region.use = DomainUse(mr->pd);
    region.registration = registration;
    region.identity.handle = mr->handle;
  });
  return error == 0 ? 0 : IBV_REREG_MR_ERR_CMD;
}

int ibv_dereg_mr(ibv_mr* mr) {
  return error_of([&] {
    Region& region = entered("ibv_dereg_mr", mr);
    withdraw(region);
    region.use.end();
    bury(region, link_of(mr).site());
  });
}

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  enter("ibv_create_ah", pd);
  return null_on_error([&] {
    Context& context = self(pd->context);
    require_known("ibv_create_ah", self(pd));
    if (const auto refusal = context.port.refusal(*attr))
      context.link.refuse(refusal->error, "ibv_create_ah", refusal->reason);
    const call::CreateAddressHandle creation{context.port.is_efa() ? efa::port_with(attr->grh.dgid)
                                                                   : std::nullopt};
    if (context.port.is_efa() && !creation.efa_port)
      context.link.refuse(EINVAL, "ibv_create_ah", "dgid is not the GID of an EFA device");
    return context.address_handle_quota.add(context.link, "ibv_create_ah", [&] {
      if (context.link.board().calls_may_fail || creation.efa_port) context.link.ask(creation);
      return new AddressHandle{{pd->context, pd, 0}, DomainUse(pd), *attr};
    });
  });
}

int ibv_init_ah_from_wc(ibv_context* context, uint8_t port_num, ibv_wc* wc, ibv_grh* grh,
                        ibv_ah_attr* ah_attr) {
  *ah_attr = {.dlid = wc->slid, .sl = wc->sl, .src_path_bits = wc->dlid_path_bits, .port_num = port_num};
  if ((wc->wc_flags & IBV_WC_GRH) == 0) return 0;
  return minus_one_on_error([&] {
    const std::optional<ibv_global_route> back = route_back(self(context).port, *grh);
    if (!back) fail(EINVAL);
    ah_attr->is_global = 1;
    ah_attr->grh = *back;
  });
}

ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* wc, ibv_grh* grh, uint8_t port_num) {
  ibv_ah_attr route;
  return ibv_init_ah_from_wc(pd->context, port_num, wc, grh, &route) == 0 ? ibv_create_ah(pd, &route)
                                                                          : nullptr;
}

int ibv_destroy_ah(ibv_ah* ah) {
  enter("ibv_destroy_ah", ah);
  return error_of([&] {
    require_known("ibv_destroy_ah", self(ah));
    if (self(ah->context).port.is_efa())
      link_of(ah).ask(call::DestroyAddressHandle{*efa::port_with(self(ah).route.grh.dgid)});
    self(ah->context).address_handle_quota.remove();
    self(ah).use.end();
    bury(self(ah), link_of(ah).site());
  });
}
