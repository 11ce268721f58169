# Modelled on https://github.com/deepseek-ai/DeepEP/issues/20
# and https://github.com/deepseek-ai/DeepEP/issues/40
version: 1
description: >
  With adaptive routing, the WRITE that raises a flag can land before the WRITE of the data.
  An atomic still waits for earlier messages, so it makes a safe flag.
params: {adaptive_routing: 1, atomic_flag: 0}
nodes:
  a: {buffers: {tokens: {size: 128, fill: 7}, old: 8}}
  b: {buffers: {tokens: 128, flag: 8}}
connections:
  ab: {between: [a, b], out_of_order: adaptive_routing}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, local: tokens, remote: tokens}
      - if: atomic_flag
        then:
          - fetch_add: {qp: ab, local: old, remote: flag, add: 1}
        else:
          - write: {qp: ab, value: 1, remote: flag}
      - poll: {cq: ab.send, count: 2}
  receiver:
    node: b
    steps:
      - await: u64(flag) == 1
      - assert: filled(tokens, 128, 7)
expect:
  - {verdict: assertion}
  - {set: {adaptive_routing: 0}, verdict: pass}
  - {set: {atomic_flag: 1}, verdict: pass}
