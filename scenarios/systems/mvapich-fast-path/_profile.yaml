version: 1
name: mvapich-report
description: An early InfiniBand cluster that places lines in order, with three costs fitted to a report on MVAPICH and Open MPI.
extends: rc-inorder
sources:
  - &report Small-message latencies of MVAPICH and Open MPI, from the Open MPI mailing list
costs:
  link_bandwidth: 16 Gb/s
  pcie_bandwidth: 12 Gb/s
  mtu: 2 KiB
  post: 200 ns
  doorbell: 150 ns
  poll: 150 ns
  empty_poll: 40 ns
  load: 40 ns  # Finding a peer's ring and looking at its next slot.
  doorbell_latency: {value: 1520 ns, basis: fitted, source: *report}
  dma_read: 1 us
  dma_write: 500 ns
  nic_latency: {value: 200 ns, basis: fitted, source: *report}
  receive_match: {value: 1920 ns, basis: fitted, source: *report}
