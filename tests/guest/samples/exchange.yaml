version: 1
description: Data one way and an answer the other, with the side channel between them.
params: {size: 64, answer: 11, hang: 0}
nodes:
  a: {buffers: {data: {size: size, fill: 7}, flag: 8}}
  b: {buffers: {data: size}}
connections:
  ab: {between: [a, b], rnr_retry: 0}
observe:
  at_a: u64(a.flag)
  at_b: u8(b.data + size - 1)
threads:
  client:
    node: a
    steps:
      - wait_signal: ready
      - send: {qp: ab, local: data}
      - poll: ab.send
      - await: u64(flag) == answer
  server:
    node: b
    steps:
      - recv: {qp: ab, local: data}
      - signal: ready
      - poll: {cq: ab.recv, count: 1 + hang}
      - write: {qp: ab, value: answer, remote: flag}
