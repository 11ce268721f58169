version: 1
description: Without delivery-order the first completion may be the second request's, and releases no other source.
allow: [buffer-in-use]
nodes:
  a: {buffers: {x: 8}}
  b: {buffers: {y: 8, z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: y}
      - write: {qp: ab, value: 1, remote: z}
      - poll: ab.send
      - store: {at: x, value: 1}
      - poll: ab.send
observe: {y: u64(b.y)}
expect:
  - {profile: rc, verdict: pass, forbidden: {y: 1}}
  - {profile: srd, verdict: pass, allowed: {y: 1}}
