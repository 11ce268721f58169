// Protection domains, and the regions and address handles in them.
#include <sys/mman.h>
#include <unistd.h>

#include "objects.hpp"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

namespace verbcheck::ibverbs {
namespace {

struct Region : ibv_mr {
  DomainUse use;
  call::Register registration;
};

// Faults the pages in, as pinning them would. Kernels before 5.14 can only say whether they are mapped.
bool can_pin(std::uint64_t address, ByteCount size, bool writable) {
  const ByteCount into_page = address % static_cast<ByteCount>(getpagesize());
  void* start = reinterpret_cast<void*>(address - into_page);
  if (madvise(start, into_page + size, writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0) return true;
  const bool old_kernel = madvise(nullptr, 0, MADV_POPULATE_READ) != 0;
  return old_kernel && msync(start, into_page + size, MS_ASYNC) == 0;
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
  if (asked.size == 0 || asked.address + asked.size < asked.address) {
    link.refuse(EINVAL, verb, "the length is " + std::to_string(asked.size));
  }
  if (!can_pin(asked.address, asked.size, writable)) {
    link.refuse(EFAULT, verb, writable ? "the memory is not mapped for writing" : "the memory is not mapped");
  }
}

ibv_mr enrol(ibv_pd* pd, call::Register registration) {
  Context& context = self(pd->context);
  registration.domain = pd->handle;
  if ((registration.access & IBV_ACCESS_ZERO_BASED) != 0) registration.iova = 0;
  validate(context.link, registration);
  const std::uint32_t key = context.link.ask(registration).value;
  const ibv_mr region{pd->context, pd, reinterpret_cast<void*>(registration.address), registration.size, key,
                      key,         key};
  context.regions.add(region, registration.iova);
  return region;
}

void withdraw(const ibv_mr& region) {
  link_of(&region).ask(call::Deregister{region.lkey});
  self(region.context).regions.remove(region);
}

}  // namespace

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

}  // namespace verbcheck::ibverbs

using namespace verbcheck::ibverbs;

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  return null_on_error([&] { return new Domain{{context, ++self(context).link.board().domains}}; });
}

int ibv_dealloc_pd(ibv_pd* pd) {
  return error_of([&] {
    auto* domain = static_cast<Domain*>(pd);
    if (domain->users != 0) {
      link_of(pd).refuse(EBUSY, "ibv_dealloc_pd", "it still has regions, queues or address handles");
    }
    delete domain;
  });
}

ibv_mr* ibv_reg_mr_iova2(ibv_pd* pd, void* addr, size_t length, uint64_t iova, unsigned access) {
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

// The region gets new keys, which the manual allows.
int ibv_rereg_mr(ibv_mr* mr, int flags, ibv_pd* pd, void* addr, size_t length, int access) {
  return minus_one_on_error([&] {
    if (flags == 0 || (flags & ~IBV_REREG_MR_FLAGS_SUPPORTED) != 0) fail(EINVAL);
    auto& region = *static_cast<Region*>(mr);
    call::Register registration = region.registration;
    if ((flags & IBV_REREG_MR_CHANGE_TRANSLATION) != 0) {
      registration.address = registration.iova = reinterpret_cast<std::uintptr_t>(addr);
      registration.size = length;
    }
    if ((flags & IBV_REREG_MR_CHANGE_ACCESS) != 0) registration.access = access;
    withdraw(std::exchange(*mr, enrol((flags & IBV_REREG_MR_CHANGE_PD) != 0 ? pd : mr->pd, registration)));
    region.use = DomainUse(mr->pd);
    region.registration = registration;
  });
}

int ibv_dereg_mr(ibv_mr* mr) {
  return error_of([&] {
    withdraw(*mr);
    delete static_cast<Region*>(mr);
  });
}

ibv_ah* ibv_create_ah(ibv_pd* pd, ibv_ah_attr* attr) {
  return null_on_error([&] {
    if (!is_valid(*attr)) link_of(pd).refuse(EINVAL, "ibv_create_ah", only_route);
    return new AddressHandle{{pd->context, pd, 0}, DomainUse(pd), *attr};
  });
}

int ibv_init_ah_from_wc(ibv_context*, uint8_t port_num, ibv_wc* wc, ibv_grh* grh, ibv_ah_attr* ah_attr) {
  *ah_attr = {.dlid = wc->slid, .sl = wc->sl, .src_path_bits = wc->dlid_path_bits, .port_num = port_num};
  if ((wc->wc_flags & IBV_WC_GRH) != 0) {
    ah_attr->is_global = 1;
    ah_attr->grh = {.dgid = grh->sgid, .hop_limit = grh->hop_limit};
  }
  return 0;
}

ibv_ah* ibv_create_ah_from_wc(ibv_pd* pd, ibv_wc* wc, ibv_grh* grh, uint8_t port_num) {
  ibv_ah_attr route;
  ibv_init_ah_from_wc(pd->context, port_num, wc, grh, &route);
  return ibv_create_ah(pd, &route);
}

int ibv_destroy_ah(ibv_ah* ah) {
  delete static_cast<AddressHandle*>(ah);
  return 0;
}
