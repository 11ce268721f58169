version: 1
description: Intel Ethernet 800 Series (E810) in RoCEv2 mode.
extends: rc
link: roce
sources:  # The first holds the output of ibv_devinfo -v.
  - &devinfo https://github.com/magnate3/linux-riscv-dev/blob/a518471825/exercises2/soft-roce/rdma-ping/README.md
  - &provider https://github.com/linux-rdma/rdma-core/blob/07ef9f71df/providers/irdma/user.h
  - &verbs https://github.com/linux-rdma/rdma-core/blob/691953d8d5/providers/irdma/uverbs.c
  - &poll polling copies no payload, in https://github.com/linux-rdma/rdma-core/blob/691953d8d5/providers/irdma/uverbs.c
  - &driver irdma_modify_qp_roce in https://github.com/torvalds/linux/blob/01798df198/drivers/infiniband/hw/irdma/verbs.c
  - &order VERBS_MSG_ORDER in https://github.com/ofiwg/libfabric/blob/af8ddbe92f/prov/verbs/src/verbs_info.c
  - &strict only relaxed regions lose it, by https://github.com/linux-rdma/rdma-core/blob/691953d8d5/libibverbs/man/ibv_reg_mr.3
  - &duplicates RC only acknowledges a duplicate (its rule C9-105), as in https://github.com/torvalds/linux/blob/5ff31dfcd6/drivers/infiniband/sw/rxe/rxe_resp.c
guarantees:
  delivery-order: {value: true, source: *order}
  write-order: {value: true, source: *strict}
  write-once: {value: true, source: *duplicates}
  send-placement: {value: true, source: *poll}
features:
  reads: {value: true, source: *devinfo}
  atomics: {value: false, source: *devinfo}
  fence: {value: true, source: *provider}
  unsignaled: {value: true, source: *provider}
  uc: {value: false, source: *verbs}
  srq: {value: false, source: *devinfo}
  out-of-order: false
  memory-windows: {value: true, source: *verbs}
limits:
  max_inline: {value: 101, source: *provider}
  max_gather: {value: 13, source: *devinfo}
  max_send_depth: {value: 4063, source: *devinfo}
  max_recv_depth: {value: 4063, source: *devinfo}
  max_cq_depth: {value: 1048574, source: *devinfo}
  max_reads: {value: 127, source: *devinfo}
  max_regions: {value: 2097150, source: *devinfo}
  max_message: {value: 2147483647, source: *devinfo}
  max_datagram: {value: 4 KiB, source: *devinfo}
habits:
  reuses_queue_pairs: {value: false, source: *driver}
