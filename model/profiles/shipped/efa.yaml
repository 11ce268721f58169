version: 1
description: Amazon's Elastic Fabric Adapter, with its limits, and with errors that spare the queue pair.
extends: srd
link: efa
sources:
  - &srd https://github.com/amzn/amzn-drivers/blob/9c4730045d/kernel/linux/efa/SRD.txt
  - &provider https://github.com/linux-rdma/rdma-core/blob/691953d8d5/providers/efa/verbs.c
  - &poll polling copies no payload, in https://github.com/linux-rdma/rdma-core/blob/691953d8d5/providers/efa/verbs.c
  - &descriptors https://github.com/linux-rdma/rdma-core/blob/691953d8d5/providers/efa/efa_io_defs.h
  - &manual https://github.com/ofiwg/libfabric/blob/af8ddbe92f/man/fi_efa.7.md
  - &packet one packet, by SRD.txt; this is the size that fi_info prints as max_msg_size
guarantees:
  # A completion says that the responder has acknowledged the request, and no more.
  completion-visibility: {value: false, source: *srd}
  write-once: {value: false, source: *manual}
  send-placement: {value: true, source: *poll}
features:
  reads: {value: true, source: *provider}
  solicited: {value: false, source: *provider}
  # The newest devices have them, for a queue pair that asks with EFADV_QP_FLAGS_INLINE_WRITE.
  inline-writes: {value: false, source: *provider}
  uc: {value: false, source: *provider}
  ud: {value: true, source: *provider}
  srq: {value: false, source: *provider}
  out-of-order: false
  memory-windows: {value: false, source: *provider}
limits:
  max_inline: {value: 32, source: *descriptors}
  max_gather: {value: 2, source: *descriptors}
  max_rdma_gather: {value: 1, source: *descriptors}
  max_send_depth: {value: 4096, source: "https://github.com/ofiwg/libfabric/pull/9842"}
  max_recv_depth: 32768
  max_message: {value: 1 GiB, source: "https://github.com/ofiwg/libfabric/pull/11842"}
  max_send_size: {value: 8928, source: *packet}
  max_datagram: {value: 8928, source: *packet}
habits:
  frees_slots_unpolled: {value: false, source: *provider}
  survives_remote_errors: {value: true, source: *srd}
  reports_remote_errors: {value: false, source: *srd}
  keeps_entries_of_dead_qps: {value: true, source: *provider}
  # Devices with EFADV_DEVICE_ATTR_CAPS_RNR_RETRY do retry.
  ignores_rnr_retry: {value: true, source: *srd}
  no_answer: {value: resp_timeout_err, source: *provider}
