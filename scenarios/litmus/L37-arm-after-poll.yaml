version: 1
description: Arming asks for an event for the next entry. One that is already in the CQ raises none.
params: {arm_first: 0}
nodes:
  a: {}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z}
      - if: arm_first
        then:
          - arm: ab.send
      - try_poll: {cq: ab.send, as: wc}
      - if: not wc.found
        then:
          - if: not arm_first
            then:
              - arm: ab.send
          - wait_event: ab.send
expect:
  - {verdict: deadlock}  # L37a
  - {set: {arm_first: 1}, verdict: pass}  # L37b
