version: 1
description: An inline request copies its data during the post, so the source is free at once.
nodes:
  a: {buffers: {x: 8}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, local: x, remote: z, inline: true}
      - store: {at: x, value: 1}
      - poll: ab.send
observe: {z: u64(b.z)}
expect:
  - {verdict: pass, forbidden: {z: 1}}
