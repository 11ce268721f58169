version: 1
description: A datagram must fit one packet. The sender's own NIC refuses a longer one.
allow: [completion-error]
nodes:
  a: {buffers: {message: 4KiB + 1}}
  b: {}
connections:
  ab: {between: [a, b], service: ud}
threads:
  sender:
    node: a
    steps:
      - send: {qp: ab, local: message}
      - poll: {cq: ab.send, as: wc}
observe: {status: sender.wc.status}
expect:
  - {verdict: pass, outcomes: [{status: loc_len_err}]}
