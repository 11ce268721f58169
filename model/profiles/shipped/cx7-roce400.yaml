version: 1
name: cx7-roce400
description: "ConnectX-7 on 400 Gb/s RoCE behind a slower host, fitted to bandwidth in perftest. Its latency is assumed."
extends: connectx-7
link: roce
sources:
  - &s1 it trades off against doorbell
  - &s2 no row depends on it
  - &s3 it trades off against post
  - &s4 these rows do not settle it
  - &s5 "it trades off against dma_read, hop_latency and dma_write"
  - &s6 the rows need none of it
  - &s7 "it trades off against read_gap, store_and_forward and page_lookup"
  - &s8 "to within 5.1%"
  - &s9 "to within 8.1%"
  - &s10 "it trades off against dma_read, nic_latency and hop_latency"
  - &s11 "it trades off against nic_latency, hop_latency and dma_write"
  - &s12 "it trades off against dma_read, hop_latency and nic_latency"
  - &s13 it trades off against page_lookup and buffering_bandwidth
  - &s14 calibrate --link
  - &s15 "it trades off against dma_read, nic_latency and dma_write"
  - &s16 "tssala23/moc-training-scripts@c27c413056:baremetal/perftest/logs/run_cpu_19-05-25-1747678141/perftest_cpu_clt_ib_write_bw_9000_1_mocr4pcc04u15_mocr4pcc04u16.log"
costs:
  post: {value: 119.77 ns, basis: undetermined, source: *s1}
  post_receive: {value: 59.887 ns, basis: undetermined, source: *s2}
  doorbell: {value: 159.7 ns, basis: undetermined, source: *s3}
  inline_bandwidth: {value: 32 Gb/s, basis: undetermined, source: *s2}
  poll: {value: 59.887 ns, basis: undetermined, source: *s4}
  empty_poll: {value: 29.943 ns, basis: undetermined, source: *s4}
  nic_latency: {value: 84.923 ns, basis: undetermined, source: *s5}
  read_latency: {value: 0 ns, basis: undetermined, source: *s6}
  buffering_bandwidth: {value: 96.692 Gb/s, basis: undetermined, source: *s7}
  message_gap: {value: 62.138 ns, basis: fitted, source: *s8}
  read_gap: {value: 55.589 ns, basis: fitted, source: *s9}
  doorbell_latency: {value: 181.04 ns, basis: undetermined, source: *s10}
  dma_read: {value: 527.42 ns, basis: undetermined, source: *s11}
  dma_write: {value: 181.04 ns, basis: undetermined, source: *s12}
  completion_write: {value: 45.261 ns, basis: undetermined, source: *s4}
  pcie_bandwidth: {value: 227.8 Gb/s, basis: undetermined, source: *s13}
  link_bandwidth: {value: 400 Gb/s, source: *s14}
  hop_latency: {value: 84.923 ns, basis: undetermined, source: *s15}
  mtu: {value: 4 KiB, basis: probed, source: *s16}
  header: {value: 82 B, basis: probed, source: *s16}
  acknowledge: {value: 42.462 ns, basis: undetermined, source: *s4}
calibration:
  - source: "tssala23/moc-training-scripts@c27c413056:baremetal/perftest/logs/run_cpu_19-05-25-1747678141/perftest_cpu_clt_ib_write_bw_9000_1_mocr4pcc04u15_mocr4pcc04u16.log"
    benchmark: ib_write_bw
    digest: cacb1f4996ad9e82
    rows:
      - {size: 2, metric: bandwidth, residual: 0.00155}
      - {size: 4, metric: bandwidth, residual: 0.00248}
      - {size: 8, metric: bandwidth, residual: -0.0049}
      - {size: 16, metric: bandwidth, residual: 0.00571}
      - {size: 32, metric: bandwidth, residual: -5e-05}
      - {size: 64, metric: bandwidth, residual: 0.00189}
      - {size: 128, metric: bandwidth, residual: 0.00734}
      - {size: 256, metric: bandwidth, residual: 0.00352}
      - {size: 512, metric: bandwidth, residual: 0.01313}
      - {size: 1024, metric: bandwidth, residual: 0.0058}
      - {size: 2048, metric: bandwidth, residual: 0.01262}
      - {size: 4096, metric: bandwidth, residual: -0.00497}
      - {size: 8192, metric: bandwidth, residual: 0.01283}
      - {size: 16384, metric: bandwidth, residual: -0.02975}
      - {size: 32768, metric: bandwidth, residual: -0.0204}
      - {size: 65536, metric: bandwidth, residual: -0.00941}
      - {size: 131072, metric: bandwidth, residual: -0.00242}
      - {size: 262144, metric: bandwidth, residual: 0.00144}
      - {size: 524288, metric: bandwidth, residual: 0.00436}
      - {size: 1048576, metric: bandwidth, residual: 0.00518}
      - {size: 2097152, metric: bandwidth, residual: 0.00591}
      - {size: 4194304, metric: bandwidth, residual: 0.00656}
      - {size: 8388608, metric: bandwidth, residual: 0.00668}
  - source: "tssala23/moc-training-scripts@c27c413056:baremetal/perftest/logs/run_cpu_19-05-25-1747678141/perftest_cpu_clt_ib_read_bw_9000_1_mocr4pcc04u15_mocr4pcc04u16.log"
    benchmark: ib_read_bw
    digest: 78c58953349564a8
    rows:
      - {size: 2, metric: bandwidth, residual: 0.00367}
      - {size: 4, metric: bandwidth, residual: -0.02685}
      - {size: 8, metric: bandwidth, residual: -0.02667}
      - {size: 16, metric: bandwidth, residual: 0.06963}
      - {size: 32, metric: bandwidth, residual: -0.02427}
      - {size: 64, metric: bandwidth, residual: -0.0207}
      - {size: 128, metric: bandwidth, residual: -0.02243}
      - {size: 256, metric: bandwidth, residual: -0.02365}
      - {size: 512, metric: bandwidth, residual: 0.04595}
      - {size: 1024, metric: bandwidth, residual: -0.01114}
      - {size: 2048, metric: bandwidth, residual: 0.05952}
      - {size: 4096, metric: bandwidth, residual: 0.01524}
      - {size: 8192, metric: bandwidth, residual: 0.01474}
      - {size: 16384, metric: bandwidth, residual: -0.03341}
      - {size: 32768, metric: bandwidth, residual: -0.00422}
      - {size: 65536, metric: bandwidth, residual: -0.01634}
      - {size: 131072, metric: bandwidth, residual: -0.01752}
      - {size: 262144, metric: bandwidth, residual: -0.0056}
      - {size: 524288, metric: bandwidth, residual: 0.00054}
      - {size: 1048576, metric: bandwidth, residual: 0.00362}
      - {size: 2097152, metric: bandwidth, residual: 0.00517}
      - {size: 4194304, metric: bandwidth, residual: 0.0067}
      - {size: 8388608, metric: bandwidth, residual: 0.00698}
