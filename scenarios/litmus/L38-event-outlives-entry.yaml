version: 1
description: An event stays pending after its entry has been polled, so a wake-up can find the CQ empty.
nodes:
  a: {}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b]}
threads:
  writer:
    node: a
    steps:
      - arm: ab.send
      - write: {qp: ab, value: 1, remote: z}
      - try_poll: {cq: ab.send, as: before}
      - wait_event: ab.send
      - try_poll: {cq: ab.send, as: after}
observe: {before: writer.before.found, after: writer.after.found}
expect:
  - {verdict: pass, outcomes: [{before: 1, after: 0}, {before: 0, after: 1}]}
