version: 1
name: ucx-report
description: A 200 Gb/s NIC, with four costs fitted to the four latencies of a report on UCX.
extends: rc
sources:
  - &report ucx_perftest -t ucp_am_lat -s 16384 -n 1 -w N, UCX 1.14.1, from UCX's issue tracker
costs:
  link_bandwidth: 200 Gb/s
  buffering_bandwidth: 200 Gb/s
  connect: {value: 743 us, basis: fitted, source: *report}
  cold_miss: {value: 36.4 us, basis: fitted, source: *report}
  cold_decay: {value: 0.082, basis: fitted, source: *report}
  dma_read: {value: 475 ns, basis: fitted, source: *report}
