version: 1
description: READs beyond the requester's own limit wait their turn. Those beyond the responder's fail.
params: {issued_at_once: 1}
nodes:
  a: {buffers: {copy: 16}}
  b: {buffers: {words: 16}}
connections:
  ab: {between: [a, b], a: {max_reads: issued_at_once}, b: {max_incoming_reads: 1}}
threads:
  reader:
    node: a
    steps:
      - read: {qp: ab, local: copy, remote: words, size: 8}
      - read: {qp: ab, local: copy + 8, remote: words + 8, size: 8}
      - poll: {cq: ab.send, count: 2}
expect:
  - {verdict: pass}
  - {set: {issued_at_once: 2}, verdict: completion-error}
