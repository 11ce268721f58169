version: 1
description: NVIDIA ConnectX-7.
extends: rc
sources:
  - &earlier as on ConnectX-5 and ConnectX-6
limits:
  max_inline:
    value: 988
    basis: assumed
    source: as on ConnectX-4, https://github.com/ofiwg/libfabric/pull/3790
  max_gather: {value: 30, basis: assumed, source: *earlier}
  max_send_depth: {value: 32768, basis: assumed, source: *earlier}
  max_recv_depth: {value: 32768, basis: assumed, source: *earlier}
  max_cq_depth: {value: 4194303, basis: assumed, source: *earlier}
  max_reads: {value: 16, basis: assumed, source: *earlier}
  max_regions: {value: 16777216, basis: assumed, source: *earlier}
  max_message: {value: 1 GiB, basis: assumed, source: *earlier}
