version: 1
description: Amazon's Elastic Fabric Adapter, with its limits, and with errors that spare the queue pair.
extends: srd
sources:
  - &srd https://github.com/amzn/amzn-drivers/blob/9c4730045d/kernel/linux/efa/SRD.txt
  - &provider https://github.com/linux-rdma/rdma-core/blob/002f9f174c/providers/efa/verbs.c
  - &descriptors https://github.com/linux-rdma/rdma-core/blob/0da42a6acc/providers/efa/efa_io_defs.h
features:
  reads: {value: true, source: *provider}
  uc: {value: false, source: *provider}
  ud: {value: true, source: *provider}
  srq: {value: false, source: *provider}
  out-of-order: false
limits:
  max_inline: {value: 32, source: *descriptors}
  max_gather: {value: 2, source: *descriptors}
  max_send_depth: {value: 4096, source: "https://github.com/ofiwg/libfabric/pull/9842"}
  max_recv_depth: 32768
  max_message: 1 GiB
habits:
  frees_slots_unpolled: {value: false, source: *provider}
  survives_remote_errors: {value: true, source: *srd}
  reports_remote_errors: {value: false, source: *srd}
