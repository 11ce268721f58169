# What perftest's benchmarks have in common. Parameters carry the meaning of its options.
version: 1
include: _device.yaml
params:
  size: 2
  iterations: 1000
  inline: 0      # Messages of up to this many bytes are inline.
  max_reads: 0   # Outstanding READs and atomics; 0 is the device's limit.
  unreliable: 0  # 1 for UC, in place of RC.
  relaxed_ordering: 1  # 0 is --disable_pcie_relaxed.
