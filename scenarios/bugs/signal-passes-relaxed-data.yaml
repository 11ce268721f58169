# Modelled on https://github.com/deepseek-ai/DeepEP/issues/661
# and https://github.com/NVIDIA/nccl/issues/2210
version: 1
description: >
  In a region with relaxed ordering, the atomic that advances a tail can show before the data that it announces.
  The fix registers the region with strict ordering.
params: {relaxed_ordering: 1, tail: 64}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {queue: {size: tail + 8, relaxed: relaxed_ordering}}}
connections:
  ab: {between: [a, b]}
threads:
  producer:
    node: a
    steps:
      - write: {qp: ab, value: 7, remote: queue}
      - fetch_add: {qp: ab, local: old, remote: queue + tail, add: 1}
      - poll: {cq: ab.send, count: 2}
  consumer:
    node: b
    steps:
      - await: u64(queue + tail) == 1
      - assert: u64(queue) == 7
expect:
  - {verdict: assertion}
  - {set: {relaxed_ordering: 0}, verdict: pass}
