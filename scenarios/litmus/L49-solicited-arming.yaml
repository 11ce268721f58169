version: 1
description: Solicited arming wakes a thread only for a solicited message, but does not narrow an arming already made.
params: {solicit: 0, armed_before: 0}
nodes:
  a: {}
  b: {}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - barrier: armed
      - send: {qp: ab, solicited: solicit}
      - poll: ab.send
  receiver:
    node: b
    steps:
      - recv: {qp: ab}
      - if: armed_before
        then:
          - arm: ab.recv
      - arm: {cq: ab.recv, solicited: true}
      - barrier: armed
      - wait_event: ab.recv
expect:
  - {verdict: deadlock}
  - {set: {solicit: 1}, verdict: pass}
  - {set: {armed_before: 1}, verdict: pass}
