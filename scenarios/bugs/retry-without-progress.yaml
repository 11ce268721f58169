# Modelled on https://github.com/ofiwg/libfabric/pull/4407
# and https://github.com/ofiwg/libfabric/pull/4700
version: 1
description: >
  A library connects on first use, answers "try again" until then, and advances only when it is polled.
  Its caller polls only while it expects a completion, which before the first message it does not.
params: {always_poll: 0}
nodes:
  a: {cqs: {main: {depth: 4}}}
  b: {}
connections:
  setup: {between: [a, b], a: {recv_cq: main}}
  data: {between: [a, b], state: created, a: {send_cq: main}}
procedures:
  try_send:
    shares: [dialled, connected, outstanding]
    steps:
      - if: not dialled
        then:
          - recv: {qp: setup}
          - send: {qp: setup, signaled: false}
          - set: {dialled: true}
      - if: connected
        then:
          - send: {qp: data}
          - set: {outstanding: outstanding + 1}
      - return: connected
  progress:
    shares: [connected, outstanding]
    steps:
      - try_poll: {cq: main, as: wc}
      - if: wc.found and wc.qp == setup
        then:
          - connect: data
          - set: {connected: true}
      - set: {outstanding: outstanding - (wc.found and wc.qp == data)}
threads:
  client:
    node: a
    steps:
      - while: not sent or outstanding > 0
        do:
          - if: not sent
            then:
              - {call: try_send(), as: sent}
          - if: outstanding > 0 or always_poll
            then:
              - call: progress()
  server:
    node: b
    steps:
      - recv: {qp: setup}
      - poll: setup.recv
      - recv: {qp: data}
      - connect: data
      - send: {qp: setup, signaled: false}
      - poll: data.recv
expect:
  - {verdict: deadlock}
  - {set: {always_poll: 1}, verdict: pass}
