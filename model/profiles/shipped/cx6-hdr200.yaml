version: 1
name: cx6-hdr200
description: "ConnectX-6 on HDR InfiniBand, fitted to WRITEs in perftest."
extends: connectx-6
sources:
  - &s1 it trades off against doorbell
  - &s2 no row depends on it
  - &s3 it trades off against post
  - &s4 it trades off against dma_read
  - &s5 these rows do not settle it
  - &s6 "it trades off against hop_latency, doorbell_latency and dma_write"
  - &s7 "it trades off against store_and_forward, pcie_bandwidth and page_lookup"
  - &s8 "to within 2.4%"
  - &s9 "it trades off against hop_latency, nic_latency and dma_write"
  - &s10 "to within 1.5%"
  - &s11 "it trades off against hop_latency, nic_latency and doorbell_latency"
  - &s12 it trades off against page_lookup and buffering_bandwidth
  - &s13 calibrate --link
  - &s14 "it trades off against nic_latency, dma_write and doorbell_latency"
  - &s15 "Transcribed from a public file whose repository is not known"
costs:
  post: {value: 164.69 ns, basis: undetermined, source: *s1}
  post_receive: {value: 82.345 ns, basis: undetermined, source: *s2}
  doorbell: {value: 219.59 ns, basis: undetermined, source: *s3}
  inline_bandwidth: {value: 21.936 Gb/s, basis: undetermined, source: *s4}
  poll: {value: 82.345 ns, basis: undetermined, source: *s5}
  empty_poll: {value: 41.173 ns, basis: undetermined, source: *s5}
  nic_latency: {value: 182.72 ns, basis: undetermined, source: *s6}
  buffering_bandwidth: {value: 29.958 Gb/s, basis: undetermined, source: *s7}
  message_gap: {value: 101.07 ns, basis: fitted, source: *s8}
  doorbell_latency: {value: 364.73 ns, basis: undetermined, source: *s9}
  dma_read: {value: 910.2 ns, basis: fitted, source: *s10}
  dma_write: {value: 364.73 ns, basis: undetermined, source: *s11}
  completion_write: {value: 91.184 ns, basis: undetermined, source: *s5}
  pcie_bandwidth: {value: 195.78 Gb/s, basis: undetermined, source: *s12}
  link_bandwidth: {value: 200 Gb/s, source: *s13}
  hop_latency: {value: 182.72 ns, basis: undetermined, source: *s14}
  mtu: {value: 4 KiB, basis: probed, source: *s15}
  header: {value: 28 B, basis: probed, source: *s15}
  acknowledge: {value: 91.36 ns, basis: undetermined, source: *s5}
calibration:
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_write_bw
    digest: 7e4037c859007ee9
    rows:
      - {size: 2, metric: bandwidth, residual: 0.00028}
      - {size: 4, metric: bandwidth, residual: -0.00289}
      - {size: 8, metric: bandwidth, residual: -0.06808}
      - {size: 16, metric: bandwidth, residual: -0.00078}
      - {size: 32, metric: bandwidth, residual: -0.00275}
      - {size: 64, metric: bandwidth, residual: -0.00156}
      - {size: 128, metric: bandwidth, residual: 0.00066}
      - {size: 256, metric: bandwidth, residual: -0.00083}
      - {size: 512, metric: bandwidth, residual: 0.00662}
      - {size: 1024, metric: bandwidth, residual: 0.00837}
      - {size: 2048, metric: bandwidth, residual: 0.02324}
      - {size: 4096, metric: bandwidth, residual: -0.01705}
      - {size: 8192, metric: bandwidth, residual: 0.01972}
      - {size: 16384, metric: bandwidth, residual: -0.01224}
      - {size: 32768, metric: bandwidth, residual: -0.01289}
      - {size: 65536, metric: bandwidth, residual: -0.01023}
      - {size: 131072, metric: bandwidth, residual: -0.00878}
      - {size: 262144, metric: bandwidth, residual: 0.00052}
      - {size: 524288, metric: bandwidth, residual: -0.0031}
      - {size: 1048576, metric: bandwidth, residual: -0.00056}
      - {size: 2097152, metric: bandwidth, residual: -0.00058}
      - {size: 4194304, metric: bandwidth, residual: 0.00026}
      - {size: 8388608, metric: bandwidth, residual: 0.00061}
  - source: "Transcribed from a public file whose repository is not known"
    benchmark: ib_write_lat
    digest: 9a2f58931518d9da
    rows:
      - {size: 2, metric: latency, residual: 0.00112}
      - {size: 4, metric: latency, residual: 0.01267}
      - {size: 8, metric: latency, residual: -0.00206}
      - {size: 16, metric: latency, residual: 0.00081}
      - {size: 32, metric: latency, residual: -0.01444}
      - {size: 64, metric: latency, residual: 0.00198}
      - {size: 128, metric: latency, residual: -0.00163}
      - {size: 256, metric: latency, residual: -0.00359}
      - {size: 512, metric: latency, residual: -0.00728}
      - {size: 1024, metric: latency, residual: 0.01507}
      - {size: 2048, metric: latency, residual: 0.06927}
      - {size: 4096, metric: latency, residual: 0.04961}
      - {size: 8192, metric: latency, residual: -0.00276}
      - {size: 16384, metric: latency, residual: 0.03488}
      - {size: 32768, metric: latency, residual: -0.00523}
      - {size: 65536, metric: latency, residual: -0.03083}
      - {size: 131072, metric: latency, residual: -0.01918}
      - {size: 262144, metric: latency, residual: -0.02243}
      - {size: 524288, metric: latency, residual: -0.00405}
      - {size: 1048576, metric: latency, residual: -0.00425}
      - {size: 2097152, metric: latency, residual: -0.04236}
      - {size: 4194304, metric: latency, residual: 0.00133}
      - {size: 8388608, metric: latency, residual: 0.00318}
