version: 1
description: An unsignaled request has no completion. A later one on its queue stands for both.
nodes:
  a: {buffers: {x: 8}}
  b: {buffers: {y: 8, z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: y, signaled: false}
      - write: {qp: ab, value: 1, remote: z}
      - poll: ab.send
      - store: {at: x, value: 1}
      - try_poll: {cq: ab.send, as: another}
observe: {y: u64(b.y), second_completion: writer.another.found}
expect:
  - {verdict: pass, outcomes: [{y: 0, second_completion: 0}]}
