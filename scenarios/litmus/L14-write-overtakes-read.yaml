version: 1
description: The peer can see a WRITE, and answer it, before an earlier READ has sampled its memory.
params: {fenced: 0}
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {x: 8, y: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - read: {qp: ab, local: result, remote: x}
      - write: {qp: ab, value: 1, remote: y, fence: fenced}
      - poll: {cq: ab.send, count: 2}
  owner:
    node: b
    steps:
      - set: {seen: u64(y)}
      - store: {at: x, value: 1}
observe: {x: u64(a.result), y: owner.seen}
expect:
  - {verdict: pass, allowed: {x: 1, y: 1}}  # L14a
  - {set: {fenced: 1}, verdict: pass, forbidden: {x: 1, y: 1}}  # L14b
