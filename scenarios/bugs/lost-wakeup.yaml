# Modelled on https://github.com/apache/brpc/pull/3425
# and https://github.com/ofiwg/libfabric/issues/796
version: 1
description: >
  An entry that arrives just before the arming raises no event. This server knows, and polls again after
  arming, but only one of its two CQs.
params: {recheck_both: 0}
nodes:
  a: {}
  b:
    buffers: {inbox: 8}
    cqs: {sends: {depth: 4}, receives: {depth: 4, channel: sends}}
connections:
  ab: {between: [a, b], b: {send_cq: sends, recv_cq: receives}}
threads:
  client:
    node: a
    steps:
      - send: {qp: ab, value: 42}
      - poll: ab.send
  server:
    node: b
    steps:
      - recv: {qp: ab, local: inbox}
      - while: not request.found
        do:
          - try_poll: sends
          - try_poll: {cq: receives, as: request}
          - if: request.found
            then:
              - break
          - arm: sends
          - arm: receives
          - try_poll: sends
          - if: recheck_both
            then:
              - try_poll: {cq: receives, as: request}
          - if: not request.found
            then:
              - wait_event: sends
      - assert: u64(inbox) == 42
expect:
  - {verdict: deadlock}
  - {set: {recheck_both: 1}, verdict: pass}
