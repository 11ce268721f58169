# Every later release must read this file, and find these values in it.
version: 1
name: lab
description: One of each kind of entry.
extends: rc-relaxed
sources:
  - &manual The adapter's manual
guarantees:
  line-order: {value: true, source: *manual}
features:
  atomics: false
limits:
  max_inline: {value: 220, basis: probed}
  max_gather: unlimited
  max_message: 1 GiB
habits:
  frees_slots_unpolled: true
  no_receive: retry_exc_err
costs:
  post: {value: 0.25 us, basis: fitted}
  link_bandwidth: 25 GB/s
  pcie_bandwidth: {value: unlimited, basis: undetermined, source: the link is slower}
  mtu: 2 KiB
  qp_cache: 300
  jitter: 0.05
calibration:
  - source: write_lat.txt
    benchmark: ib_write_lat
    digest: 00ff
    rows:
      - {size: 2, metric: latency, residual: 0.25}
probe:
  device: {name: mlx5_0}
  queried: {max_qp_wr: 32768}
  granted: {max_inline: 220}
