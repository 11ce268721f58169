version: 1
description: >
  One thread polls a small SEND and then loads a flag. Another stores the flag and then loads the message. The poll's copy
  waits in the store queue as any store does, so both can miss the other's store, on x86 too.
params: {fenced: 0}
nodes:
  a: {}
  b: {buffers: {inbox: 8, sleeping: 8}}
connections:
  ab: {between: [a, b]}
threads:
  sender: {node: a, steps: [{send: {qp: ab, value: 7}}]}
  poller:
    node: b
    steps:
      - recv: {qp: ab, local: inbox}
      - poll: ab.recv
      - {if: fenced, then: [cpu_fence]}
      - set: {wakes: u64(sleeping)}
  worker:
    node: b
    steps:
      - store: {at: sleeping, value: 1, order: full}
      - set: {message: u64(inbox)}
final: [poller.wakes == 1 or worker.message == 7]
expect:
  - {verdict: assertion}
  - {set: {fenced: 1}, verdict: pass}
  - {assume: [send-placement], verdict: pass}
