version: 1
description: Atomics that reach one node exclude each other, so no addition is lost.
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {x: 8}}
  c: {buffers: {old: 8}}
connections:
  ab: {between: [a, b]}
  cb: {between: [c, b]}
threads:
  first:
    node: a
    steps:
      - fetch_add: {qp: ab, local: old, remote: x, add: 1}
      - poll: ab.send
  second:
    node: c
    steps:
      - fetch_add: {qp: cb, local: old, remote: x, add: 1}
      - poll: cb.send
observe: {x: u64(b.x)}
expect:
  - {verdict: pass, forbidden: {x: 1}}
