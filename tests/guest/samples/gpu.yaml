version: 1
description: Only the simulator has GPU memory.
nodes:
  a: {buffers: {tensor: {size: 8, memory: gpu}}}
threads:
  kernel:
    node: a
    steps:
      - assert: u64(tensor) == 0
