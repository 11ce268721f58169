version: 1
description: >
  The sender's completion does not mean that its WRITE has landed, so the owner cannot yet reuse the buffer.
  Deregistering does: nothing lands afterwards.
params: {deregister_first: 0}
nodes:
  a: {}
  b: {buffers: {page: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: page}
      - poll: ab.send
      - signal: done
  owner:
    node: b
    steps:
      - wait_signal: done
      - if: deregister_first
        then:
          - deregister: page
      - store: {at: page, value: 2}
final:
  - u64(b.page) == 2
expect:
  - {verdict: assertion}
  - {set: {deregister_first: 1}, verdict: pass}
  - {profile: srd, verdict: pass}
