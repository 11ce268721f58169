# Modelled on https://github.com/apache/brpc/issues/3132
# and https://github.com/apache/brpc/pull/3145
version: 1
description: >
  A credit says that the peer has a receive free. It can be polled before the completion that frees the local
  send slot, so the two need windows of their own.
params: {window: 2, messages: 3, count_slots: 0}
nodes:
  a: {cqs: {main: {depth: window + messages}}}
  b: {}
connections:
  ab: {between: [a, b], a: {send_depth: window, send_cq: main, recv_cq: main}}
threads:
  sender:
    node: a
    steps:
      - set: {credits: window, slots: window}
      - repeat: messages
        do:
          - while: credits == 0 or (count_slots and slots == 0)
            do:
              - poll: {cq: main, as: wc}
              - if: wc.is_recv
                then:
                  - set: {credits: credits + 1}
                else:
                  - set: {slots: slots + 1}
          - recv: {qp: ab}  # For the credit that comes back.
          - send: {qp: ab}
          - set: {credits: credits - 1, slots: slots - 1}
  receiver:
    node: b
    steps:
      - repeat: window
        do:
          - recv: {qp: ab}
      - repeat: messages
        do:
          - poll: ab.recv
          - recv: {qp: ab}
          - send: {qp: ab}
          - poll: ab.send
expect:
  - {verdict: send-queue-full}
  - {set: {count_slots: 1}, verdict: pass}
