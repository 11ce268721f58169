// The structures of rdma-core's efadv.h, as of release 65. They have only ever grown at their ends, and each
// call is told the size that its caller was built with.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>

namespace verbcheck::exec {

struct Cq;

namespace efadv {

struct DeviceAttributes {
  enum : std::uint32_t { rdma_read = 1, rnr_retry = 2, cq_with_sgid = 4, rdma_write = 8 };

  std::uint64_t comp_mask;
  std::uint32_t max_sq_wr;
  std::uint32_t max_rq_wr;
  std::uint16_t max_sq_sge;
  std::uint16_t max_rq_sge;
  std::uint16_t inline_buf_size;
  std::uint16_t inline_buf_size_ex;
  std::uint32_t device_caps;
  std::uint32_t max_rdma_size;
};

struct AddressAttributes {
  std::uint64_t comp_mask;
  std::uint16_t ahn;
};

struct QpAttributes {
  enum : std::uint16_t { inline_write = 2 };

  std::uint64_t comp_mask;
  std::uint32_t driver_qp_type;  // 0 is SRD.
  std::uint16_t flags;
  std::uint8_t sl;
  std::uint8_t reserved;
  std::uint64_t wr_flags;
};

struct CqAttributes {
  enum : std::uint64_t { with_sgid = 1 };

  std::uint64_t comp_mask;
  std::uint64_t wc_flags;
  std::uint64_t flags;
};

// struct efadv_cq, and after it the way back to its CQ.
struct CqCalls {
  std::uint64_t comp_mask = 0;
  int (*wc_read_sgid)(CqCalls*, ibv_gid*) = nullptr;
  bool (*wc_is_unsolicited)(CqCalls*) = nullptr;
  Cq* cq = nullptr;
};

}  // namespace efadv
}  // namespace verbcheck::exec
