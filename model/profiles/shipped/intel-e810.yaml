version: 1
description: Intel Ethernet 800 Series (E810) in RoCEv2 mode.
extends: rc
sources:  # The first holds the output of ibv_devinfo -v.
  - &devinfo https://github.com/magnate3/linux-riscv-dev/blob/a518471825/exercises2/soft-roce/rdma-ping/README.md
  - &provider https://github.com/linux-rdma/rdma-core/blob/07ef9f71df/providers/irdma/user.h
features:
  reads: {value: true, source: *devinfo}
  atomics: {value: false, source: *devinfo}
  fence: {value: true, source: *provider}
  unsignaled: {value: true, source: *provider}
  uc: false
  srq: {value: false, source: *devinfo}
  out-of-order: false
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
