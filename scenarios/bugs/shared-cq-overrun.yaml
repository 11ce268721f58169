# Modelled on https://github.com/ROCm/TransferBench/pull/244
# and https://github.com/ROCm/rccl/pull/1374
version: 1
description: >
  A CQ of a fixed size serves more and more queue pairs. It must hold all that they can have outstanding.
params: {lanes: 3, cq_depth: 2}
nodes:
  a: {cqs: {main: {depth: cq_depth}}}
  b: {buffers: {words: 8 * lanes}}
connections:
  lane: {count: lanes, between: [a, b], a: {send_cq: main}}
threads:
  sender:
    node: a
    steps:
      - repeat: lanes
        as: i
        do:
          - write: {qp: lane(i), value: 1, remote: words + 8 * i}
      - poll: {cq: main, count: lanes}
expect:
  - {verdict: cq-overrun}
  - {set: {cq_depth: 3}, verdict: pass}
