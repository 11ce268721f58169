version: 1
name: cx6dx-roce100
description: "ConnectX-6 Dx on 100 Gb/s RoCE, fitted to WRITE bandwidth on UC in perftest. Its latency is assumed."
extends: connectx-6
link: roce
sources:
  - &s1 "it trades off against doorbell, page_lookup and pcie_bandwidth"
  - &s2 no row depends on it
  - &s3 "it trades off against post, page_lookup and pcie_bandwidth"
  - &s4 these rows do not settle it
  - &s5 it trades off against page_lookup
  - &s6 it trades off against doorbell
  - &s7 "to within 0.0%"
  - &s8 calibrate --link
  - &s9 "magnate3/linux-riscv-dev@a518471825:exercises2/soft-roce/rdma-ping/uc/uc_reuse/README.md L99-148"
costs:
  post: {value: 69.79 ns, basis: undetermined, source: *s1}
  post_receive: {value: 34.895 ns, basis: undetermined, source: *s2}
  doorbell: {value: 93.053 ns, basis: undetermined, source: *s3}
  inline_bandwidth: {value: 32 Gb/s, basis: undetermined, source: *s2}
  poll: {value: 34.895 ns, basis: undetermined, source: *s4}
  empty_poll: {value: 17.447 ns, basis: undetermined, source: *s4}
  nic_latency: {value: 100 ns, basis: undetermined, source: *s2}
  buffering_bandwidth: {value: 100 Gb/s, basis: undetermined, source: *s2}
  message_gap: {value: 1.879 ns, basis: undetermined, source: *s5}
  doorbell_latency: {value: 244.14 ns, basis: undetermined, source: *s4}
  dma_read: {value: 803.13 ns, basis: undetermined, source: *s6}
  dma_write: {value: 244.14 ns, basis: undetermined, source: *s4}
  completion_write: {value: 61.035 ns, basis: undetermined, source: *s4}
  pcie_bandwidth: {value: 97.99 Gb/s, basis: fitted, source: *s7}
  link_bandwidth: {value: 100 Gb/s, source: *s8}
  hop_latency: {value: 100 ns, basis: undetermined, source: *s2}
  mtu: {value: 4 KiB, basis: probed, source: *s9}
  header: {value: 82 B, basis: probed, source: *s9}
  acknowledge: {value: 50 ns, basis: undetermined, source: *s2}
calibration:
  - source: "magnate3/linux-riscv-dev@a518471825:exercises2/soft-roce/rdma-ping/uc/uc_reuse/README.md L99-148"
    benchmark: "ib_write_bw, qps 2, service uc"
    digest: 489c05e9f4abe3b1
    rows:
      - {size: 2, metric: bandwidth, residual: 0.01619}
      - {size: 4, metric: bandwidth, residual: -0.00208}
      - {size: 8, metric: bandwidth, residual: -0.00161}
      - {size: 16, metric: bandwidth, residual: -0.00134}
      - {size: 32, metric: bandwidth, residual: -0.00351}
      - {size: 64, metric: bandwidth, residual: 0.00103}
      - {size: 128, metric: bandwidth, residual: 0.00028}
      - {size: 256, metric: bandwidth, residual: 0.00042}
      - {size: 512, metric: bandwidth, residual: 0.0006}
      - {size: 1024, metric: bandwidth, residual: -0.00386}
      - {size: 2048, metric: bandwidth, residual: 0.00016}
      - {size: 4096, metric: bandwidth, residual: 0.00219}
      - {size: 8192, metric: bandwidth, residual: 0.001}
      - {size: 16384, metric: bandwidth, residual: 0.00048}
      - {size: 32768, metric: bandwidth, residual: -4e-05}
      - {size: 65536, metric: bandwidth, residual: -0.0002}
      - {size: 131072, metric: bandwidth, residual: -0.00032}
      - {size: 262144, metric: bandwidth, residual: -0.00037}
      - {size: 524288, metric: bandwidth, residual: -0.0004}
      - {size: 1048576, metric: bandwidth, residual: -0.0004}
      - {size: 2097152, metric: bandwidth, residual: -0.00041}
      - {size: 4194304, metric: bandwidth, residual: -0.00041}
      - {size: 8388608, metric: bandwidth, residual: -0.00041}
