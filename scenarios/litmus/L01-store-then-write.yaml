version: 1
description: A WRITE carries what its thread stored before the post.
nodes:
  a: {buffers: {x: 8}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - store: {at: x, value: 1}
      - write: {qp: ab, local: x, remote: z}
      - poll: ab.send
observe: {z: u64(b.z)}
expect:
  - {verdict: pass, forbidden: {z: 0}}
  - {profile: srd, verdict: pass, forbidden: {z: 0}}
