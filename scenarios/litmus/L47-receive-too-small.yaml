version: 1
description: A SEND that does not fit its receive fails at both ends, and the receive behind it is flushed.
allow: [completion-error]
nodes:
  a: {}
  b: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender:
    node: a
    steps:
      - barrier: ready
      - send: {qp: ab, value: 1}
      - poll: {cq: ab.send, as: wc}
  receiver:
    node: b
    steps:
      - recv: {qp: ab, local: inbox, size: 4}
      - recv: {qp: ab, local: inbox}
      - barrier: ready
      - poll: {cq: ab.recv, as: short}
      - poll: {cq: ab.recv, as: behind}
observe: {send: sender.wc.status, first: receiver.short.status, second: receiver.behind.status}
expect:
  - {profile: rc, verdict: pass, outcomes: [{send: rem_inv_req_err, first: loc_len_err, second: wr_flush_err}]}
  - {profile: soft-roce, verdict: pass, outcomes: [{send: rem_op_err, first: loc_qp_op_err, second: wr_flush_err}]}
