version: 1
description: Without retries, a SEND or a WRITE with immediate fails if it arrives before its receive is posted.
params: {immediate: 0}
allow: [completion-error]
nodes:
  a: {}
  b: {buffers: {inbox: 8}}
connections:
  ab: {between: [a, b], rnr_retry: 0}
threads:
  sender:
    node: a
    steps:
      - if: immediate
        then:
          - write: {qp: ab, value: 1, remote: inbox, imm: 1}
        else:
          - send: {qp: ab, value: 1}
      - poll: {cq: ab.send, as: wc}
  receiver:
    node: b
    steps:
      - recv: {qp: ab, local: inbox}
observe: {status: sender.wc.status}
expect:
  - {verdict: pass, outcomes: [{status: success}, {status: rnr_retry_exc_err}]}
  - {set: {immediate: 1}, verdict: pass, outcomes: [{status: success}, {status: rnr_retry_exc_err}]}
