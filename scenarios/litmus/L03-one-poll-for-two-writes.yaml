version: 1
description: A completion releases the source of its own request, not of a later one.
params: {polls: 1}
allow: [buffer-in-use]
nodes:
  a: {buffers: {x: 8}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: z}
      - write: {qp: ab, local: x, remote: z}
      - poll: {cq: ab.send, count: polls}
      - store: {at: x, value: 1}
observe: {z: u64(b.z)}
expect:
  - {verdict: pass, allowed: {z: 1}}  # L03a
  - {set: {polls: 2}, verdict: pass, forbidden: {z: 1}}  # L03b
