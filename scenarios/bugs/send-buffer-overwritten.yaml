# Modelled on https://github.com/kvcache-ai/Mooncake/pull/1567
version: 1
description: >
  The NIC reads a SEND's source some time after the post, so each outstanding SEND needs a buffer of its own.
params: {messages: 2, staging_buffers: 1}
nodes:
  a: {buffers: {staging: {count: staging_buffers, size: 8}}}
  b: {buffers: {inbox: {count: messages, size: 8}}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - repeat: messages
        as: i
        do:
          - store: {at: staging(i % staging_buffers), value: i + 1}
          - send: {qp: ab, local: staging(i % staging_buffers), size: 8}
      - poll: {cq: ab.send, count: messages}
  receiver:
    node: b
    steps:
      - repeat: messages
        as: i
        do:
          - recv: {qp: ab, local: inbox(i), size: 8}
          - poll: ab.recv
          - assert: u64(inbox(i)) == i + 1
expect:
  - {verdict: buffer-in-use}
  - {set: {staging_buffers: 2}, verdict: pass}
