version: 1
description: Only its completion says that a READ's result is in the local buffer.
params: {wait: 0}
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {z: {size: 8, value: 1}}}
connections:
  ab: {between: [a, b]}
threads:
  reader:
    node: a
    steps:
      - read: {qp: ab, local: result, remote: z}
      - if: wait
        then:
          - poll: ab.send
      - set: {seen: u64(result)}
observe: {seen: reader.seen}
expect:
  - {verdict: pass, allowed: {seen: 0}}  # L04a
  - {set: {wait: 1}, verdict: pass, forbidden: {seen: 0}}  # L04b
