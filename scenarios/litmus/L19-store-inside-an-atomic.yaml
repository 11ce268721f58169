version: 1
description: A NIC's atomic excludes only other such atomics. A CPU store or a WRITE can fall inside it, and be lost.
params: {by_write: 0}
nodes:
  a: {buffers: {old: 8}}
  b: {buffers: {x: 8}}
  c: {}
connections:
  ab: {between: [a, b]}
  cb: {between: [c, b]}
threads:
  swapper:
    node: a
    steps:
      - compare_swap: {qp: ab, local: old, remote: x, expect: 0, swap: 2}
      - poll: ab.send
  owner:
    node: b
    steps:
      - if: not by_write
        then:
          - store: {at: x, value: 1}
  writer:
    node: c
    steps:
      - if: by_write
        then:
          - write: {qp: cb, value: 1, remote: x}
          - poll: cb.send
observe: {old: u64(a.old), x: u64(b.x)}
expect:
  - {verdict: pass, allowed: {old: 0, x: 2}}  # L19a
  - {set: {by_write: 1}, verdict: pass, allowed: {old: 0, x: 2}}  # L19b
