version: 1
description: An rnr_retry of 7 means for ever, so a SEND that finds no receive hangs, and reports nothing.
params: {retries: 7}
nodes:
  a: {}
  b: {}
connections:
  ab: {between: [a, b], rnr_retry: retries}
threads:
  sender:
    node: a
    steps:
      - send: {qp: ab, value: 1}
      - poll: {cq: ab.send, as: wc}
observe: {returned: sender.wc.found}
expect:
  - {verdict: deadlock, forbidden: {returned: 1}}
  - {set: {retries: 6}, verdict: completion-error}
