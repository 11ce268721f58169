version: 1
description: >
  A datagram must fit one packet, and a longer one fails with loc_len_err. Soft-RoCE differs: it reports success.
params: {size: 4KiB + 1}
nodes:
  a: {buffers: {message: size}}
  b: {}
connections:
  ab: {between: [a, b], service: ud}
threads:
  sender:
    node: a
    steps:
      - send: {qp: ab, local: message}
      - poll: ab.send
expect:
  - {verdict: completion-error}
  - {set: {size: 256}, verdict: pass}
