version: 1
name: efa-p5
description: "One EFA NIC of a p5 instance, fitted to fi_rma_bw. Its costs include libfabric."
extends: efa
sources:
  - &s1 it trades off against doorbell and poll
  - &s2 no row depends on it
  - &s3 it trades off against post and poll
  - &s4 it trades off against doorbell and post
  - &s5 it trades off against message_gap
  - &s6 "it trades off against dma_read, nic_latency and hop_latency"
  - &s7 these rows do not settle it
  - &s8 it trades off against page_lookup
  - &s9 calibrate --link
costs:
  post: {value: 460.07 ns, basis: undetermined, source: *s1}
  post_receive: {value: 230.04 ns, basis: undetermined, source: *s2}
  doorbell: {value: 613.43 ns, basis: undetermined, source: *s3}
  inline_bandwidth: {value: 32 Gb/s, basis: undetermined, source: *s2}
  poll: {value: 230.04 ns, basis: undetermined, source: *s4}
  empty_poll: {value: 115.02 ns, basis: undetermined, source: *s2}
  nic_latency: {value: 103.8 ns, basis: undetermined, source: *s5}
  buffering_bandwidth: {value: 98.605 Gb/s, basis: undetermined, source: *s5}
  message_gap: {value: 663.21 ns, basis: undetermined, source: *s6}
  doorbell_latency: {value: 205.73 ns, basis: undetermined, source: *s5}
  dma_read: {value: 615.82 ns, basis: undetermined, source: *s5}
  dma_write: {value: 205.73 ns, basis: undetermined, source: *s5}
  completion_write: {value: 51.433 ns, basis: undetermined, source: *s7}
  pcie_bandwidth: {value: 95.229 Gb/s, basis: undetermined, source: *s8}
  link_bandwidth: {value: 100 Gb/s, source: *s9}
  hop_latency: {value: 103.8 ns, basis: undetermined, source: *s5}
  acknowledge: {value: 51.9 ns, basis: undetermined, source: *s7}
calibration:
  - source: "libfabric issue Low bandwidth with 32 EFA NICs"
    benchmark: fi_rma_bw
    digest: 41a6fe0a23a5d4b1
    rows:
      - {size: 1, metric: bandwidth, residual: 0.0094}
      - {size: 2, metric: bandwidth, residual: 0.0028}
      - {size: 3, metric: bandwidth, residual: -0.00371}
      - {size: 4, metric: bandwidth, residual: -0.00371}
      - {size: 6, metric: bandwidth, residual: -0.00371}
      - {size: 8, metric: bandwidth, residual: -0.00209}
      - {size: 12, metric: bandwidth, residual: -0.00479}
      - {size: 16, metric: bandwidth, residual: -0.00452}
      - {size: 24, metric: bandwidth, residual: -0.00317}
      - {size: 32, metric: bandwidth, residual: -0.00412}
      - {size: 48, metric: bandwidth, residual: -0.00182}
      - {size: 64, metric: bandwidth, residual: 0.00014}
      - {size: 96, metric: bandwidth, residual: -0.00412}
      - {size: 128, metric: bandwidth, residual: -0.00199}
      - {size: 192, metric: bandwidth, residual: -0.00263}
      - {size: 256, metric: bandwidth, residual: -0.00432}
      - {size: 384, metric: bandwidth, residual: -0.00125}
      - {size: 512, metric: bandwidth, residual: -0.00125}
      - {size: 768, metric: bandwidth, residual: 0.00181}
      - {size: 1024, metric: bandwidth, residual: -0.00137}
      - {size: 1536, metric: bandwidth, residual: 0.00323}
      - {size: 2048, metric: bandwidth, residual: 0.01083}
      - {size: 3072, metric: bandwidth, residual: 0.01976}
      - {size: 4096, metric: bandwidth, residual: 0.03675}
      - {size: 6144, metric: bandwidth, residual: 0.07392}
      - {size: 8192, metric: bandwidth, residual: 0.04478}
      - {size: 12288, metric: bandwidth, residual: 0.02165}
      - {size: 16384, metric: bandwidth, residual: -0.0036}
      - {size: 24576, metric: bandwidth, residual: -0.00886}
      - {size: 32768, metric: bandwidth, residual: -0.01358}
      - {size: 49152, metric: bandwidth, residual: -0.00421}
      - {size: 65536, metric: bandwidth, residual: -0.00275}
      - {size: 98304, metric: bandwidth, residual: -0.00389}
      - {size: 131072, metric: bandwidth, residual: -0.00855}
      - {size: 196608, metric: bandwidth, residual: -0.01159}
      - {size: 262144, metric: bandwidth, residual: -0.0144}
      - {size: 393216, metric: bandwidth, residual: -0.01582}
      - {size: 524288, metric: bandwidth, residual: -0.01689}
      - {size: 786432, metric: bandwidth, residual: -0.01801}
      - {size: 1048576, metric: bandwidth, residual: 0.0269}
      - {size: 1572864, metric: bandwidth, residual: 0.02544}
      - {size: 2097152, metric: bandwidth, residual: 0.02516}
      - {size: 3145728, metric: bandwidth, residual: 0.02444}
      - {size: 4194304, metric: bandwidth, residual: 0.02402}
      - {size: 6291456, metric: bandwidth, residual: 0.02373}
      - {size: 8388608, metric: bandwidth, residual: 0.02344}
