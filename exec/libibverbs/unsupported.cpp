// Exported verbs that the device lacks. Those that go through a function table fail alike in verbs.h itself.
#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdlib>

#include "exec/wire/efa.hpp"

namespace {

int not_supported() { return errno = EOPNOTSUPP; }

std::nullptr_t none() {
  not_supported();
  return nullptr;
}

int minus_one() {
  not_supported();
  return -1;
}

}  // namespace

extern "C" {

int ibv_attach_mcast(ibv_qp*, const ibv_gid*, uint16_t) { return not_supported(); }
int ibv_detach_mcast(ibv_qp*, const ibv_gid*, uint16_t) { return not_supported(); }
int ibv_set_ece(ibv_qp*, ibv_ece*) { return not_supported(); }
int ibv_query_ece(ibv_qp*, ibv_ece*) { return not_supported(); }
int ibv_resolve_eth_l2_from_gid(ibv_context*, ibv_ah_attr*, uint8_t[ETHERNET_LL_SIZE], uint16_t*) {
  return -not_supported();
}
ibv_mr* ibv_reg_dmabuf_mr(ibv_pd*, uint64_t, size_t, uint64_t, int, int) { return none(); }

ibv_context* ibv_import_device(int) { return none(); }
ibv_pd* ibv_import_pd(ibv_context*, uint32_t) { return none(); }
ibv_mr* ibv_import_mr(ibv_pd*, uint32_t) { return none(); }
ibv_dm* ibv_import_dm(ibv_context*, uint32_t) { return none(); }
void ibv_unimport_pd(ibv_pd*) {}
void ibv_unimport_mr(ibv_mr*) {}
void ibv_unimport_dm(ibv_dm*) {}

// By label, since only newer headers declare these.
#define VERBCHECK_UNSUPPORTED(name, result)      \
  decltype(result()) refuse_##name() asm(#name); \
  decltype(result()) refuse_##name() { return result(); }
VERBCHECK_UNSUPPORTED(ibv_alloc_dmah, none)
VERBCHECK_UNSUPPORTED(ibv_dealloc_dmah, not_supported)
VERBCHECK_UNSUPPORTED(ibv_dm_export_dmabuf_fd, minus_one)
VERBCHECK_UNSUPPORTED(ibv_create_comp_cntr, none)
VERBCHECK_UNSUPPORTED(ibv_destroy_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_inc_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_inc_err_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_qp_attach_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_read_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_read_err_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_set_comp_cntr, not_supported)
VERBCHECK_UNSUPPORTED(ibv_set_err_comp_cntr, not_supported)

// Only an EFA device has entries in sysfs, and only a few.
const char* ibv_get_sysfs_path() {
  const char* path = std::getenv(verbcheck::exec::efa::sysfs_variable);
  return path != nullptr ? path : "/sys";
}
int ibv_read_sysfs_file() { return minus_one(); }

// librdmacm binds these, and calls them only for a device that the kernel knows.
void ibv_copy_ah_attr_from_kern() {}
void ibv_copy_qp_attr_from_kern() {}
void ibv_copy_path_rec_from_kern() {}
void ibv_copy_path_rec_to_kern() {}

}  // extern "C"
