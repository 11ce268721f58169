version: 1
name: cx4-roce25
description: "ConnectX-4 on 25 Gb/s RoCE, fitted to OSU. Its costs include Open MPI and UCX."
extends: connectx-4
link: roce
sources:
  - &s1 it trades off against doorbell and read_gap
  - &s2 "it trades off against dma_write, doorbell_latency and read_latency"
  - &s3 it trades off against post and read_gap
  - &s4 these rows do not settle it
  - &s5 no row depends on it
  - &s6 "it trades off against dma_read, load and store"
  - &s7 it trades off against hop_latency and read_latency
  - &s8 "it trades off against doorbell_latency, dma_write and read_gap"
  - &s9 it trades off against store_and_forward
  - &s10 "it trades off against page_lookup, pcie_bandwidth and dma_read"
  - &s11 "it trades off against dma_write, read_latency and receive_match"
  - &s12 "to within 3.3%"
  - &s13 "it trades off against doorbell_latency, read_latency and receive_match"
  - &s14 it trades off against doorbell_latency and dma_write
  - &s15 "to within 0.7%"
  - &s16 calibrate --link
  - &s17 it trades off against nic_latency and read_latency
  - &s18 "stackhpc/hpc-tests@f735aa2fc4:output/alaska/roce-gcc9-openmpi4-ucx/omb/Osu_latency/rfm_Osu_latency_job.out"
  - &s19 "fitted to be at least 4 KiB and below 8 KiB; no row lies between"
  - &s20 it trades off against read_gap
costs:
  post: {value: 62.353 ns, basis: undetermined, source: *s1}
  post_receive: {value: 27.733 ns, basis: undetermined, source: *s2}
  doorbell: {value: 83.137 ns, basis: undetermined, source: *s3}
  inline_bandwidth: {value: 108.12 Gb/s, basis: undetermined, source: *s4}
  poll: {value: 27.733 ns, basis: undetermined, source: *s4}
  empty_poll: {value: 13.867 ns, basis: undetermined, source: *s5}
  copy_bandwidth: {value: 54.205 Gb/s, basis: undetermined, source: *s6}
  nic_latency: {value: 171.92 ns, basis: undetermined, source: *s7}
  receive_match: {value: 46.793 ns, basis: undetermined, source: *s8}
  buffering_bandwidth: {value: 25.421 Gb/s, basis: undetermined, source: *s9}
  message_gap: {value: 52.82 ns, basis: undetermined, source: *s10}
  doorbell_latency: {value: 176.53 ns, basis: undetermined, source: *s11}
  dma_read: {value: 442.49 ns, basis: fitted, source: *s12}
  dma_write: {value: 176.53 ns, basis: undetermined, source: *s13}
  completion_write: {value: 44.132 ns, basis: undetermined, source: *s14}
  pcie_bandwidth: {value: 24.329 Gb/s, basis: fitted, source: *s15}
  link_bandwidth: {value: 25 Gb/s, source: *s16}
  hop_latency: {value: 171.92 ns, basis: undetermined, source: *s17}
  header: {value: 82 B, basis: probed, source: *s18}
  acknowledge: {value: 85.96 ns, basis: undetermined, source: *s5}
  eager_limit: {value: 4 KiB, basis: undetermined, source: *s19}
  rendezvous: {value: 13.302 ns, basis: undetermined, source: *s20}
calibration:
  - source: "stackhpc/hpc-tests@f735aa2fc4:output/alaska/roce-gcc9-openmpi4-ucx/omb/Osu_latency/rfm_Osu_latency_job.out"
    benchmark: osu_latency
    digest: ff39b30d008662b9
    rows:
      - {size: 0, metric: latency, residual: -0.00068}
      - {size: 1, metric: latency, residual: 0.00273}
      - {size: 2, metric: latency, residual: 0.00324}
      - {size: 4, metric: latency, residual: 0.01161}
      - {size: 8, metric: latency, residual: 0.00634}
      - {size: 16, metric: latency, residual: 0.00489}
      - {size: 32, metric: latency, residual: -0.01361}
      - {size: 64, metric: latency, residual: -0.02837}
      - {size: 128, metric: latency, residual: -0.05509}
      - {size: 256, metric: latency, residual: -0.00567}
      - {size: 512, metric: latency, residual: 0.00736}
      - {size: 1024, metric: latency, residual: -0.00209}
      - {size: 2048, metric: latency, residual: 0.00505}
      - {size: 4096, metric: latency, residual: -0.00211}
      - {size: 8192, metric: latency, residual: -0.00033}
      - {size: 16384, metric: latency, residual: 0.00484}
      - {size: 32768, metric: latency, residual: -0.00196}
      - {size: 65536, metric: latency, residual: -0.00655}
      - {size: 131072, metric: latency, residual: -0.01098}
      - {size: 262144, metric: latency, residual: -0.00799}
      - {size: 524288, metric: latency, residual: -0.00167}
      - {size: 1048576, metric: latency, residual: 0.00058}
      - {size: 2097152, metric: latency, residual: 0.00353}
      - {size: 4194304, metric: latency, residual: 0.00542}
  - source: "stackhpc/hpc-tests@f735aa2fc4:output/alaska/roce-gcc9-openmpi4-ucx/omb/Osu_bw/rfm_Osu_bw_job.out"
    benchmark: osu_bw
    digest: 9552d47fa420be40
    rows:
      - {size: 1, metric: bandwidth, residual: 0.01143}
      - {size: 2, metric: bandwidth, residual: 0.00246}
      - {size: 4, metric: bandwidth, residual: 0.00016}
      - {size: 8, metric: bandwidth, residual: 0.00046}
      - {size: 16, metric: bandwidth, residual: -0.00226}
      - {size: 32, metric: bandwidth, residual: -0.00105}
      - {size: 64, metric: bandwidth, residual: -0.01364}
      - {size: 128, metric: bandwidth, residual: -0.00042}
      - {size: 256, metric: bandwidth, residual: 0.00133}
      - {size: 512, metric: bandwidth, residual: 0.00424}
      - {size: 1024, metric: bandwidth, residual: -0.00374}
      - {size: 2048, metric: bandwidth, residual: -0.00885}
      - {size: 4096, metric: bandwidth, residual: 0.01093}
      - {size: 8192, metric: bandwidth, residual: -0.00514}
      - {size: 16384, metric: bandwidth, residual: -0.00345}
      - {size: 32768, metric: bandwidth, residual: 0.00109}
      - {size: 65536, metric: bandwidth, residual: 0.00286}
      - {size: 131072, metric: bandwidth, residual: 0.00375}
      - {size: 262144, metric: bandwidth, residual: 0.00419}
      - {size: 524288, metric: bandwidth, residual: 0.00433}
      - {size: 1048576, metric: bandwidth, residual: -0.00715}
      - {size: 2097152, metric: bandwidth, residual: -0.00725}
      - {size: 4194304, metric: bandwidth, residual: -0.0073}
