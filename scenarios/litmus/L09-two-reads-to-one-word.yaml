version: 1
description: The results of two READs are stored in order, except on an out-of-order queue pair.
params: {unordered: 0}
nodes:
  a: {buffers: {result: 8}}
  b: {buffers: {y: {size: 8, value: 1}, z: {size: 8, value: 2}}}
connections:
  ab: {between: [a, b], out_of_order: unordered}
threads:
  reader:
    node: a
    steps:
      - read: {qp: ab, local: result, remote: y}
      - read: {qp: ab, local: result, remote: z}
      - poll: {cq: ab.send, count: 2}
observe: {result: u64(a.result)}
expect:
  - {verdict: pass, forbidden: {result: 1}}
  - {set: {unordered: 1}, verdict: pass, allowed: {result: 1}}
