version: 1
name: efa-p5-report
description: An AWS p5 machine as a report on libfabric describes it, with the time to connect fitted to one of its runs.
extends: efa
sources:
  - &report Low bandwidth with 32 EFA NICs, from libfabric's issue tracker
costs:
  link_bandwidth: {value: 100 Gb/s, source: *report}
  connect: {value: 8.7 ms, basis: fitted, source: *report}
  header: 82               # As on RoCEv2.
  hop_latency: 3 us
  unpinned_slowdown: 0.25
