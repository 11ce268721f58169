version: 1
description: >
  A second WRITE raises a flag to say that the first has landed. That holds only where separate messages
  become visible in order.
params: {size: 128}
nodes:
  a: {buffers: {data: {size: size, fill: 7}}}
  b: {buffers: {data: size, flag: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, local: data, remote: data}
      - write: {qp: ab, value: 1, remote: flag}
      - poll: {cq: ab.send, count: 2}
  receiver:
    node: b
    steps:
      - await: u64(flag) == 1
      - assert: filled(data, size, 7)
expect:
  - {profile: rc, verdict: pass}
  - {profile: rc-relaxed, verdict: assertion}
  - {profile: srd, verdict: assertion}
