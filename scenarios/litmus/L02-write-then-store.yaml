version: 1
description: The NIC may fetch a WRITE's source at any time until the completion.
params: {wait: 0}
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
      - if: wait
        then:
          - poll: ab.send
      - store: {at: x, value: 1}
observe: {z: u64(b.z)}
expect:
  - {verdict: pass, allowed: {z: 1}}  # L02a
  - {set: {wait: 1}, verdict: pass, forbidden: {z: 1}}  # L02b
