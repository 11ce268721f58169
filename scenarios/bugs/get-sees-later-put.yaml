# Modelled on https://github.com/openucx/ucx/issues/7215
# and https://github.com/openucx/ucx/issues/8221
version: 1
description: >
  A library takes WRITEs to be ordered anyway, and so does not pass its caller's fence on to them.
  A get then returns the value of the put that follows it.
params: {fence_writes: 0}
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {x: {size: 8, value: 1}}}
connections:
  ab: {between: [a, b]}
procedures:
  put:
    args: [target, number]
    shares: [fence_pending]
    steps:
      - write: {qp: ab, value: number, remote: target, fence: fence_pending and fence_writes}
      - set: {fence_pending: false}
threads:
  client:
    node: a
    steps:
      - read: {qp: ab, local: result, remote: x}
      - set: {fence_pending: true}
      - call: put(x, 2)
      - poll: {cq: ab.send, count: 2}
      - assert: u64(result) == 1
expect:
  - {verdict: assertion}
  - {set: {fence_writes: 1}, verdict: pass}
