version: 1
description: After a lost acknowledgement the NIC reads a source again, even though the peer has already replied.
params: {lost_acks: 1, wait: 0}
faults: {budget: lost_acks, kinds: [lost-ack]}
nodes:
  a: {buffers: {request: 8}}
  b: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b]}
threads:
  client:
    node: a
    steps:
      - recv: {qp: ab}
      - send: {qp: ab, local: request}
      - poll: ab.recv
      - if: wait
        then:
          - poll: ab.send
      - store: {at: request, value: 1}
  server:
    node: b
    steps:
      - recv: {qp: ab, local: inbox}
      - poll: ab.recv
      - send: {qp: ab}
      - poll: ab.send
expect:
  - {verdict: buffer-in-use}
  - {set: {lost_acks: 0}, verdict: pass}
  - {set: {wait: 1}, verdict: pass}
