version: 1
description: >
  A thread on Arm polls a small SEND and hands it to another thread with a flag. The flag can pass the poll's copy, unless
  it is a release.
params: {releases: 0}
nodes:
  a: {}
  b: {cpu: arm, buffers: {inbox: 8, ready: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender: {node: a, steps: [{send: {qp: ab, value: 7}}]}
  poller:
    node: b
    steps:
      - recv: {qp: ab, local: inbox}
      - poll: ab.recv
      - store: {at: ready, value: 1, order: release if releases else relaxed}
  worker:
    node: b
    steps:
      - await: acquire(u64(ready)) == 1
      - assert: u64(inbox) == 7
expect:
  - {verdict: assertion}
  - {set: {releases: 1}, verdict: pass}
  - {assume: [send-placement], verdict: pass}
