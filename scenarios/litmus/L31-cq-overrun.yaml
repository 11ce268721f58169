version: 1
description: Three completions do not fit a CQ of two, unless one is polled before the third post.
params: {poll_early: 0}
nodes:
  a: {cqs: {small: {depth: 2}}}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b], a: {send_depth: 4, send_cq: small}}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z}
      - write: {qp: ab, value: 2, remote: z}
      - if: poll_early
        then:
          - poll: small
      - write: {qp: ab, value: 3, remote: z}
      - poll: {cq: small, count: 3 - poll_early}
expect:
  - {verdict: cq-overrun}
  - {set: {poll_early: 1}, verdict: pass}
