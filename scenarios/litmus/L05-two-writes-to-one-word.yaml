version: 1
description: Of two WRITEs to one word the later wins, but only with write-order.
nodes:
  a: {}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z}
      - write: {qp: ab, value: 2, remote: z}
      - poll: {cq: ab.send, count: 2}
observe: {z: u64(b.z)}
expect:
  - {profile: rc, verdict: pass, forbidden: {z: 1}}
  - {profile: rc-relaxed, verdict: pass, allowed: {z: 1}}
  - {profile: srd, verdict: pass, allowed: {z: 1}}
