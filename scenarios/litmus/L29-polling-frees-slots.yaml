version: 1
description: A send slot stays taken until a completion is polled, however long ago its request finished.
params: {signal_first: 0, signal_second: 0, wait: 0}
nodes:
  a: {}
  b: {buffers: {z: 8}}
connections:
  ab: {between: [a, b], send_depth: 2}
threads:
  writer:
    node: a
    steps:
      - write: {qp: ab, value: 1, remote: z, signaled: signal_first}
      - write: {qp: ab, value: 2, remote: z, signaled: signal_second}
      - compute: 100us
      - if: wait
        then:
          - poll: ab.send
      - write: {qp: ab, value: 3, remote: z, ok: third}
      - write: {qp: ab, value: 4, remote: z, ok: fourth}
observe: {third: writer.third, fourth: writer.fourth}
expect:
  - {verdict: pass, outcomes: [{third: 0, fourth: 0}]}  # L29a
  - {set: {signal_first: 1, signal_second: 1}, verdict: pass, outcomes: [{third: 0, fourth: 0}]}  # L29b
  - {set: {signal_second: 1, wait: 1}, verdict: pass, outcomes: [{third: 1, fourth: 1}]}  # L29c
  - {profile: connectx-6, verdict: pass, forbidden: {third: 1}}
  # Soft-RoCE frees a slot as soon as its request is done, and so hides the mistake.
  - {profile: soft-roce, verdict: pass, allowed: {third: 1}}
