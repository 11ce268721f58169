version: 1
description: Two completed WRITEs can both be invisible at their targets. A READ behind each flushes it.
params: {flush: 0}
nodes:
  a: {buffers: {flag: 8, other: 8, scratch: 8}}
  b: {buffers: {flag: 8, other: 8, scratch: 8}}
connections:
  ab: {between: [a, b]}
threads:
  left:
    node: a
    steps: &announce_and_look
      - write: {qp: ab, value: 1, remote: flag}
      - if: flush
        then:
          - read: {qp: ab, local: scratch, remote: other}
      - poll: {cq: ab.send, count: 1 + flush}
      - set: {seen: u64(flag)}
  right:
    node: b
    steps: *announce_and_look
observe: {left: left.seen, right: right.seen}
expect:
  - {verdict: pass, allowed: {left: 0, right: 0}}  # L13a
  - {set: {flush: 1}, verdict: pass, forbidden: {left: 0, right: 0}}  # L13b
