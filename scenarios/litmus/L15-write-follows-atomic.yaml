version: 1
description: A WRITE does not overtake an earlier atomic. Accounts of the InfiniBand rules ask for a fence here.
params: {fenced: 0}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {x: 8, y: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - compare_swap: {qp: ab, local: old, remote: x, expect: 8, swap: 9}
      - write: {qp: ab, value: 1, remote: y, fence: fenced}
      - poll: {cq: ab.send, count: 2}
  owner:
    node: b
    steps:
      - set: {seen: u64(y)}
      - store: {at: x, value: 1}
observe: {x: u64(a.old), y: owner.seen}
expect:
  - {verdict: pass, forbidden: {x: 1, y: 1}}  # L15a
  - {set: {fenced: 1}, verdict: pass, forbidden: {x: 1, y: 1}}  # L15b
