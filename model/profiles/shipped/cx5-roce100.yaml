version: 1
name: cx5-roce100
description: "ConnectX-5 on 100 Gb/s RoCE, fitted to one size of each perftest. Its message rate is assumed."
extends: connectx-5
link: roce
sources:
  - &s1 "it trades off against doorbell_latency, dma_write and dma_read"
  - &s2 "it trades off against page_lookup, pcie_bandwidth and completion_write"
  - &s3 these rows do not settle it
  - &s4 "it trades off against hop_latency, dma_read and doorbell_latency"
  - &s5 "to within 2.0%"
  - &s6 the rows need none of it
  - &s7 it trades off against nic_read
  - &s8 "it trades off against dma_write, dma_read and hop_latency"
  - &s9 "it trades off against hop_latency, nic_latency and doorbell_latency"
  - &s10 "it trades off against doorbell_latency, dma_read and hop_latency"
  - &s11 "it trades off against page_lookup, pcie_bandwidth and receive_match"
  - &s12 "it trades off against page_lookup, completion_write and receive_match"
  - &s13 calibrate --link
  - &s14 "it trades off against nic_latency, dma_read and doorbell_latency"
  - &s15 "Transcribed from a public file whose repository is not known"
costs:
  post: {value: 106.39 ns, basis: undetermined, source: *s1}
  post_receive: {value: 18.813 ns, basis: undetermined, source: *s2}
  doorbell: {value: 141.86 ns, basis: undetermined, source: *s1}
  inline_bandwidth: {value: 31.939 Gb/s, basis: undetermined, source: *s3}
  poll: {value: 18.813 ns, basis: undetermined, source: *s2}
  empty_poll: {value: 9.4067 ns, basis: undetermined, source: *s3}
  nic_latency: {value: 171.01 ns, basis: undetermined, source: *s4}
  nic_atomic: {value: 457.83 ns, basis: fitted, source: *s5}
  receive_match: {value: 33.752 ns, basis: undetermined, source: *s2}
  read_latency: {value: 0 ns, basis: undetermined, source: *s6}
  buffering_bandwidth: {value: 100.04 Gb/s, basis: undetermined, source: *s7}
  message_gap: {value: 0 ns, basis: undetermined, source: *s6}
  read_gap: {value: 236.21 ns, basis: undetermined, source: *s3}
  doorbell_latency: {value: 295.76 ns, basis: undetermined, source: *s8}
  dma_read: {value: 351.41 ns, basis: undetermined, source: *s9}
  dma_write: {value: 295.76 ns, basis: undetermined, source: *s10}
  completion_write: {value: 73.939 ns, basis: undetermined, source: *s11}
  pcie_bandwidth: {value: 91.945 Gb/s, basis: undetermined, source: *s12}
  link_bandwidth: {value: 100 Gb/s, source: *s13}
  hop_latency: {value: 171.01 ns, basis: undetermined, source: *s14}
  mtu: {value: 1 KiB, basis: probed, source: *s15}
  header: {value: 82 B, basis: probed, source: *s15}
  acknowledge: {value: 85.504 ns, basis: undetermined, source: *s3}
calibration:
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_atomic_bw
    digest: 91fa38b2498e9c9b
    rows:
      - {size: 8, metric: bandwidth, residual: 0.00045}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_atomic_lat
    digest: 634ec842720812d0
    rows:
      - {size: 8, metric: latency, residual: 0.18028}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_read_bw
    digest: 8092129118bc3525
    rows:
      - {size: 65536, metric: bandwidth, residual: 0.0114}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_read_lat
    digest: d6e53f098aa15a8e
    rows:
      - {size: 2, metric: latency, residual: -0.00039}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_send_bw
    digest: dec5a6f28ef131f6
    rows:
      - {size: 65536, metric: bandwidth, residual: -0.00285}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_send_lat
    digest: e0ae02be36f7aabc
    rows:
      - {size: 2, metric: latency, residual: 0.00985}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_write_bw
    digest: 374ebd4e9539b509
    rows:
      - {size: 65536, metric: bandwidth, residual: -0.00591}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_write_lat
    digest: cd82543493b28ea4
    rows:
      - {size: 2, metric: latency, residual: -0.01504}
